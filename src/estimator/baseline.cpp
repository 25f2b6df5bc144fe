#include "estimator/baseline.hpp"

#include "core/fail.hpp"
#include "core/shapes.hpp"
#include "estimator/saved_fields.hpp"
#include "layers/model.hpp"

namespace mixden::detail {
namespace {

constexpr std::string_view baseline_entry = ".baseline";
constexpr std::string_view baseline_subject = "the model's baseline";

}  // namespace

std::vector<Footing> footings_of(const Distribution& prediction, std::size_t rows) {
  std::vector<Footing> footings(size_of(prediction.event_shape()));
  for (int k = 0; k < std::ssize(footings); ++k) footings[k] = Footing::of({prediction, k}, rows);
  return footings;
}

void attach_baseline(Model& model, const Examples& training) {
  std::vector<Footing> footings;
  try {
    const std::size_t rows = std::min<std::size_t>(training.rows(), 64);
    footings = footings_of(model.predict(Rows(training.x).subrows(0, rows)), rows);
  } catch (const Error&) {
    // A user's own head may have no marginals. The fit then goes without a baseline, and `evaluate` gives the reason.
    return;
  }
  const Rows y(training.y);
  const std::vector<double> weights = training.row_weights();
  Json json = Json::array();
  for (int k = 0; k < training.targets; ++k) {
    std::vector<Sighting> sightings(y.rows());
    for (std::size_t row = 0; row < y.rows(); ++row)
      sightings[row] = sighting_of(y, row, k, training.targets, weights[row]);
    const std::optional<Histogram> histogram = Histogram::learn(footings[k], std::move(sightings));
    if (!histogram) return;
    json.push_back(histogram->to_json());
  }
  attach_json(model, baseline_entry, json);
}

void detach_baseline(Model& model) { model.body().entries.erase(std::string(baseline_entry)); }

std::optional<Baseline> attached_baseline(const Model& model, std::size_t targets) {
  const std::optional<Json> json = attached_json(model, baseline_entry, baseline_subject);
  if (!json) return std::nullopt;
  Baseline baseline;
  for (const Json& each : as_array(*json, baseline_subject)) baseline.push_back(Histogram::from_json(each));
  if (baseline.size() != targets)
    fail<DataError>("{} is for {} target(s), not {}", baseline_subject, baseline.size(), targets);
  return baseline;
}

}  // namespace mixden::detail
