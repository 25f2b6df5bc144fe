#pragma once

#include <array>

#include "estimator/explain/specimens.hpp"
#include "evaluation/marginal.hpp"
#include "mixden/explanation.hpp"

namespace mixden::detail {

inline constexpr std::array band_levels{0.05, 0.25, 0.5, 0.75, 0.95};

/// What a gauge finds of one prediction.
struct Measurement {
  /// Where the prediction lies: the centre of a number, the cosine and sine of a direction, or each class's
  /// probability.
  std::vector<double> place;
  double spread = 0;
  double tail = 0;
  /// The quantiles at `band_levels`, if they were asked for.
  std::vector<double> bands{};
};

/// Measures the centre, spread and tail of a model's predictions for one target.
class Gauge {
 public:
  enum class Kind { moments, quantiles, classes, angle };

  /// The predictions for `rows` decide the Kind. Throws ArgumentError for an unknown target.
  Gauge(Model model, const Schema& schema, const ExplainOptions& options, std::span<const Specimen* const> rows);

  /// `x` holds the inputs of some rows, one after another.
  std::vector<Measurement> operator()(const std::vector<double>& x, bool with_bands) const;

  Kind kind() const { return kind_; }
  bool has_tail() const { return kind_ == Kind::moments || kind_ == Kind::quantiles; }
  const AspectNames& names() const { return names_; }
  const std::vector<std::string>& classes() const { return classes_; }
  /// How many measurements take about a second.
  std::size_t pace() const { return pace_; }

 private:
  void measure(const Marginal& marginal, std::span<Measurement> rows, bool with_bands) const;

  Model model_;
  int width_;
  std::size_t block_rows_;
  int target_ = 0;
  double level_;
  Kind kind_ = Kind::moments;
  AspectNames names_;
  std::vector<std::string> classes_;
  std::size_t pace_ = 0;
};

/// About how many rows the model predicts for in a second. It is a formula, so that results do not depend on the
/// machine.
std::size_t pace_of(const Model& model);

}  // namespace mixden::detail
