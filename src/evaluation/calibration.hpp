#pragma once

#include "mixden/conformal.hpp"

namespace mixden::detail {

/// The conformal scores that a model carries. The constructor digests all weights, so keep one object for all levels
/// and blocks of rows, for as long as the weights do not change.
class Calibration {
 public:
  static void attach(Model& model, const Feeds& x, const Rows& y);
  /// Whether the model has scores, and they belong to its present weights.
  static bool is_current(const Model& model);

  /// Throws ArgumentError unless `is_current(model)`.
  explicit Calibration(const Model& model);

  /// `prediction` is the model's, and has `rows` rows.
  Bounds interval(const Distribution& prediction, std::size_t rows, double level) const;
  std::vector<std::vector<Interval>> region(const Distribution& prediction, std::size_t rows, double level,
                                            int coordinate) const;
  /// The probability that a region, or a set of classes, must hold to cover at this level. It may exceed 1.
  double mass(double level, int coordinate) const;

 private:
  Model model_;
};

}  // namespace mixden::detail
