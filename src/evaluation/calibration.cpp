// A value's score says how far out it lies in its own prediction: for intervals, the smaller of its two tails
// (Chernozhukov, Wüthrich and Zhu, 2021); for regions, the probability of a denser value (Izbicki, Shimizu and Stern,
// 2022). A set holds every value that scores no worse than the ⌈(n + 1) · level⌉-th of n calibration rows.
#include "evaluation/calibration.hpp"

#include <algorithm>

#include "core/digest.hpp"
#include "distributions/impl.hpp"
#include "distributions/queries/from_draws.hpp"
#include "distributions/queries/landscape.hpp"
#include "evaluation/marginal.hpp"
#include "graph/node.hpp"
#include "layers/model.hpp"
#include "runtime/jobs.hpp"

namespace mixden::detail {
namespace {

constexpr const char* weights_path = "weights";

/// Counts tie with the calibration's scores, and rounding must not push them out.
constexpr double threshold_slack = 1e-9;

std::string weights_digest(const Model& model) {
  std::uint64_t hash = 0;
  for (const auto& [path, parameter] : model.parameters()) {
    const Buffer& values = parameter.variable().values;
    hash = digest(values.data(), values.size() * bytes_of(values.dtype()), hash);
  }
  return to_hex(hash);
}

std::string scores_path(std::string_view kind, int coordinate) { return fmt::format("{}/{}", kind, coordinate); }

/// The scores of the observed values, in ascending order.
template <class Score>
std::vector<double> sorted_scores(const Marginal& marginal, const Rows& y, int coordinate, Score score) {
  std::vector<double> scores(y.rows(), NAN);
  run_jobs(y.rows(), 0, [&](std::size_t row) {
    if (!std::isnan(y(row, coordinate)))
      scores[row] = score(*marginal.law(), marginal.parameters(row), y(row, coordinate));
  });
  std::erase_if(scores, [](double value) { return std::isnan(value); });
  std::ranges::sort(scores);
  return scores;
}

double tail_score(const Law& law, const double* p, double value) {
  return -std::min(law.log_tail(p, value, Tail::at_most), law.log_tail(p, value, Tail::at_least));
}

/// The worst score that a set at this level takes in.
double threshold(const Model& model, std::string_view kind, int coordinate, double level) {
  require(level > 0 && level < 1, "the level", level, "strictly between 0 and 1");
  const auto* scores = model.body().calibration.find<std::vector<double>>(scores_path(kind, coordinate));
  if (!scores || !std::ranges::is_sorted(*scores) || !std::ranges::all_of(*scores, [](double x) { return x > -1; }))
    fail<FileError>("the model's calibration is damaged");
  // 0.9 · 10 is a rounding error above 9.
  const auto rank = static_cast<std::size_t>(std::ceil(static_cast<double>(scores->size() + 1) * level * (1 - 1e-14)));
  return rank > scores->size() ? INFINITY : (*scores)[rank - 1];
}

}  // namespace

void Calibration::attach(Model& model, const Feeds& x, const Rows& y) {
  const Distribution prediction = model.predict(x);
  check_observations(prediction, y);
  if (y.rows() == 0) fail<DataError>("there are no rows to calibrate on");
  Entries entries{{weights_path, {weights_digest(model)}}};
  for (int k = 0; k < y.width(); ++k) {
    const Marginal marginal(prediction, k);
    entries[scores_path("tails", k)] = {sorted_scores(marginal, y, k, tail_score)};
    if (marginal.law()->measure() != Measure::mixed)
      entries[scores_path("ranks", k)] = {sorted_scores(marginal, y, k, probability_of_denser)};
  }
  model.body().calibration.replace(std::move(entries));
}

bool Calibration::is_current(const Model& model) {
  const auto* weights = model.body().calibration.find<std::string>(weights_path);
  return weights && *weights == weights_digest(model);
}

Calibration::Calibration(const Model& model) : model_(model) {
  if (is_current(model)) return;
  fail<ArgumentError>("{}", model.body().calibration.find<std::string>(weights_path)
                                ? "the model's weights have changed since it was calibrated; calibrate it again"
                                : "the model has not been calibrated on held-out rows");
}

Bounds Calibration::interval(const Distribution& prediction, std::size_t rows, double level) const {
  const int width = prediction.impl().event_size();
  std::vector<double> low(rows * width);
  std::vector<double> high(rows * width);
  for (int k = 0; k < width; ++k) {
    const double tail = -threshold(model_, "tails", k, level) - threshold_slack;
    const Distribution marginal = marginal_as_scored(prediction, k);
    const double probability = std::exp(tail);
    const std::vector<double> lows = for_rows(marginal.quantile(probability), rows);
    // Near 1 a probability has few digits, so it is rounded outwards.
    const std::vector<double> highs = for_rows(marginal.quantile(std::nextafter(1 - probability, 1.0)), rows);
    for (std::size_t row = 0; row < rows; ++row) {
      low[row * width + k] = lows[row];
      high[row * width + k] = highs[row];
    }
  }
  return {Tensor::per_row(Rows(low, width), prediction.event_shape()),
          Tensor::per_row(Rows(high, width), prediction.event_shape())};
}

std::vector<std::vector<Interval>> Calibration::region(const Distribution& prediction, std::size_t rows, double level,
                                                       int coordinate) const {
  const Marginal marginal(prediction, coordinate);
  const Law& law = *marginal.law();
  if (law.measure() == Measure::mixed)
    fail<ArgumentError>("a region cannot compare point masses with a density; ask for an interval");
  const double held = mass(level, coordinate);
  std::vector<std::vector<Interval>> regions(rows);
  run_jobs(regions.size(), 0, [&](std::size_t row) {
    const double* p = marginal.parameters(row);
    regions[row] = held < 1 ? highest_density_region_of(law, p, held) : std::vector{law.support(p)};
  });
  return regions;
}

double Calibration::mass(double level, int coordinate) const {
  return threshold(model_, "ranks", coordinate, level) + threshold_slack;
}

}  // namespace mixden::detail
