#pragma once

#include <functional>
#include <limits>
#include <string>
#include <vector>

#include "mixden/distribution.hpp"

namespace mixden {

/// A family of your own. Its functions run once, on traced values for one member of the family, and may use any
/// operation but noise and `refuse_gradient`; whatever is trained must come in through `parameters`. A saved model
/// holds the traced formulas, so it loads without this definition.
///
///     const md::CustomFamily rayleigh{
///         .name = "rayleigh",
///         .log_prob = [](const md::Tensor& y, const auto& p) { return log(y / square(p[0])) - square(y / p[0]) / 2; },
///         .support = {0, INFINITY}};
///     md::Custom(rayleigh, {scale});
struct CustomFamily {
  using Function = std::function<Tensor(const Tensor& value, const TensorList& parameters)>;

  std::string name;
  /// The log-density or log-mass. A family needs no other function to be trained, mixed and saved.
  Function log_prob;
  /// Optional, and only for scalars. With a cdf the family also draws and answers every other query, numerically.
  Function cdf{};
  /// The values that each coordinate can take. The functions need to be right only inside the support.
  Interval support{-std::numeric_limits<double>::infinity(), std::numeric_limits<double>::infinity()};
  /// Whether values are whole numbers, and `log_prob` gives masses.
  bool discrete = false;
  Shape event_shape{};
  /// How many last axes of each parameter belong to one member; the others are batch axes. Empty means 0 for all.
  std::vector<int> parameter_ranks{};
};

/// A member of a family of your own. Throws ArgumentError if the parameters do not suit the family.
class Custom final : public Distribution {
 public:
  Custom(const CustomFamily& family, const std::vector<Tensor>& parameters);
};

/// A bijector of your own: a strictly monotone, continuous function y = forward(x) of one number, which `Transformed`
/// applies to each coordinate. `Bijector::custom` gives it its parameters. The result trains, nests, chains with
/// `then`, and answers the same queries as the library's bijectors do.
///
/// The three functions run once, on a traced scalar and the traced parameters of one coordinate. They may use any
/// operation but noise and `refuse_gradient`, and whatever is trained must come in through the parameters. They need to
/// be right only strictly inside the domain and the range. A saved model holds the traced formulas, so it loads without
/// this definition.
///
/// A parameter's shape ends in its own axes, which `parameter_ranks` counts. Before those come the base's event axes,
/// and before those batch axes; both broadcast. So a scalar serves all coordinates alike, and a network's outputs can
/// give each row, component and coordinate a bijector of its own.
///
/// With concrete parameters, `Bijector::custom` checks the functions against one another at a few points. Traced
/// parameters have no values to check, so put a concrete member through `testing::check_conformance` before you train.
///
///     const md::CustomBijector power{
///         .name = "power",
///         .forward = [](const md::Tensor& x, const auto& p) { return pow(x, p[0]); },
///         .inverse = [](const md::Tensor& y, const auto& p) { return pow(y, 1 / p[0]); },
///         .inverse_log_det_jacobian =
///             [](const md::Tensor& y, const auto& p) { return (1 / p[0] - 1) * log(y) - log(p[0]); },
///         .domain = {0, INFINITY},
///         .range = {0, INFINITY}};
///     md::Transformed(md::Gamma(2.0, 1.0), md::Bijector::custom(power, {exponent}));
struct CustomBijector {
  using Function = CustomFamily::Function;

  /// For error messages.
  std::string name;
  /// Gives y from x.
  Function forward;
  /// Gives x from y.
  Function inverse;
  /// Gives log |dx / dy| from y.
  Function inverse_log_det_jacobian;
  /// The values of x. A concrete base that has probability outside them is an ArgumentError.
  Interval domain{-std::numeric_limits<double>::infinity(), std::numeric_limits<double>::infinity()};
  /// The values of y, whatever the parameters. For ends that move, chain `Bijector::affine` after this one.
  Interval range{-std::numeric_limits<double>::infinity(), std::numeric_limits<double>::infinity()};
  /// Whether y falls as x rises, whatever the parameters.
  bool decreasing = false;
  /// How many last axes of each parameter belong to one coordinate, such as 1 for a vector. Empty means 0 for all.
  std::vector<int> parameter_ranks{};
};

}  // namespace mixden
