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
  /// Enough to train, mix and save.
  Function log_prob;
  /// For scalars. With it the family also draws samples and answers every other query, numerically.
  Function cdf{};
  /// Of each coordinate. The functions need to be right only inside it.
  Interval support{-std::numeric_limits<double>::infinity(), std::numeric_limits<double>::infinity()};
  /// Whether values are whole numbers, and `log_prob` gives masses.
  bool discrete = false;
  Shape event_shape{};
  /// How many last axes of each parameter belong to one member; the others are batch axes. Empty means none.
  std::vector<int> parameter_ranks{};
};

/// A member of a family of your own. Throws ArgumentError if the parameters do not suit the family.
class Custom final : public Distribution {
 public:
  Custom(const CustomFamily& family, const std::vector<Tensor>& parameters);
};

}  // namespace mixden
