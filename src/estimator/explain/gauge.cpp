#include "estimator/explain/gauge.hpp"

#include <algorithm>
#include <numbers>

#include "core/fail.hpp"
#include "core/names.hpp"
#include "distributions/queries/from_draws.hpp"
#include "estimator/options.hpp"
#include "evaluation/classes.hpp"
#include "runtime/jobs.hpp"

namespace mixden::detail {
namespace {

/// An empty name means the first target.
int target_index(const std::string& name, const EstimatorOptions& options) {
  if (name.empty()) return 0;
  if (const std::optional<int> index = find_target(options, name)) return *index;
  const std::vector<std::string>& targets = options.targets;
  fail<ArgumentError>("\"{}\" is not a target of the model{}; it has {}", printable(name), suggestion(name, targets),
                      list_names(targets));
}

/// Each row's mean and standard deviation. A row's entry is absent if either is undefined or infinite.
std::vector<std::optional<Measurement>> moments_of(const Marginal& marginal, std::size_t rows) {
  std::vector<std::optional<Measurement>> moments(rows);
  try {
    const std::vector<double> means = for_rows(marginal.distribution().mean(), rows);
    const std::vector<double> deviations = for_rows(marginal.distribution().stddev(), rows);
    for (std::size_t row = 0; row < rows; ++row) {
      if (std::isfinite(means[row] + deviations[row])) moments[row] = Measurement{{means[row]}, deviations[row]};
    }
  } catch (const NumericError&) {
    // A single row fails the query for the whole block, so the rows are asked one by one.
    for (std::size_t row = 0; rows > 1 && row < rows; ++row)
      moments[row] = moments_of({slice_rows(marginal.distribution(), row, 1), 0}, 1)[0];
  }
  return moments;
}

/// The mean direction and the circular deviation, from the density on a grid. A narrow peak gets a finer grid.
Measurement on_circle(const Law& law, const double* p) {
  constexpr int steps = 48;
  double direction = 0;
  double deviation = 0;
  for (double reach = std::numbers::pi;; reach /= 4) {
    std::array<double, steps> heights{};
    const auto angle = [&](int k) { return direction + reach * (2.0 * k / steps - 1); };
    for (int k = 0; k < steps; ++k) heights[k] = law.log_prob(p, angle(k), Law::Part::wrapped);
    const double peak = std::ranges::max(heights);
    double total = 0;
    double across = 0;
    double up = 0;
    for (int k = 0; k < steps; ++k) {
      const double height = std::exp(heights[k] - peak);
      total += height;
      across += height * std::cos(angle(k));
      up += height * std::sin(angle(k));
    }
    direction = std::atan2(up, across);
    deviation = std::sqrt(-2 * std::log(std::clamp(std::hypot(across, up) / total, 1e-6, 1.0)));
    if (!(deviation < reach / 24) || reach < 1e-4) break;
  }
  return {{std::cos(direction), std::sin(direction)}, deviation};
}

}  // namespace

std::size_t pace_of(const Model& model) { return 10'000'000'000 / (model.parameter_count() + 20'000); }

Gauge::Gauge(Model model, const Schema& schema, const ExplainOptions& options, std::span<const Specimen* const> rows)
    : model_(std::move(model)),
      width_(schema.encoder().width()),
      block_rows_(schema.block_rows()),
      target_(target_index(options.target, schema.options())),
      level_(options.quantile) {
  rows = rows.first(std::min<std::size_t>(rows.size(), 256));
  const Distribution prediction = model_.predict(stacked(rows, &Specimen::x));
  const Marginal marginal(prediction, target_);
  const std::string& name = schema.options().targets[target_];
  const std::string tail = fmt::format("{} quantile", level_);
  if (marginal.classes() > 0) {
    kind_ = Kind::classes;
    names_ = {name, "probabilities of the classes", "entropy", ""};
    classes_ = class_labels(schema.classes(target_), marginal.classes());
  } else if (marginal.kind() == ValueKind::angle) {
    kind_ = Kind::angle;
    names_ = {name, "mean direction", "circular standard deviation", ""};
  } else if (std::ranges::all_of(moments_of(marginal, rows.size()), [](const auto& row) { return row.has_value(); })) {
    names_ = {name, "mean", "standard deviation", tail};
  } else {
    kind_ = Kind::quantiles;
    names_ = {name, "median", "half width of the 68% interval", tail};
  }
  const bool is_quick = !uses_draws(prediction) && (kind_ == Kind::classes || has_quick_tails(marginal));
  pace_ = std::min<std::size_t>(pace_of(model_), is_quick ? 20'000 : 2000);
}

std::vector<Measurement> Gauge::operator()(const std::vector<double>& x, bool with_bands) const {
  const Rows inputs(x, width_);
  std::vector<Measurement> rows(inputs.rows());
  for (std::size_t first = 0; first < rows.size(); first += block_rows_) {
    const std::size_t count = std::min(block_rows_, rows.size() - first);
    measure({model_.predict(inputs.subrows(first, count)), target_}, std::span(rows).subspan(first, count), with_bands);
  }
  return rows;
}

void Gauge::measure(const Marginal& marginal, std::span<Measurement> rows, bool with_bands) const {
  if (kind_ == Kind::classes) {
    const std::vector<double> all = class_probabilities(marginal, rows.size(), marginal.classes());
    for (auto first = all.begin(); Measurement & row : rows) {
      row.place.assign(first, first + marginal.classes());
      first += marginal.classes();
      for (const double p : row.place) row.spread -= p > 0 ? p * std::log(p) : 0;
    }
    return;
  }
  const auto moments =
      kind_ == Kind::moments ? moments_of(marginal, rows.size()) : std::vector<std::optional<Measurement>>(rows.size());
  const Law& law = *marginal.law();
  run_jobs(rows.size(), 0, [&](std::size_t row) {
    const double* p = marginal.parameters(row);
    const auto quantile = [&](double level) { return law.quantile(p, level_of(level)); };
    if (kind_ == Kind::angle) {
      rows[row] = on_circle(law, p);
      return;
    }
    // Quantiles also stand in where the moments of unusual rows are not finite.
    rows[row] = moments[row] ? *moments[row] : Measurement{{quantile(0.5)}, (quantile(0.84) - quantile(0.16)) / 2};
    rows[row].tail = quantile(level_);
    if (!with_bands) return;
    for (const double level : band_levels) rows[row].bands.push_back(quantile(level));
  });
}

}  // namespace mixden::detail
