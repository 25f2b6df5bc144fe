#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "mixden/heads.hpp"

namespace mixden {

/// How a network that was trained elsewhere lays out a mixture's parameters in its outputs.
///
///     md::Layout::preset("keras-mdn", 5, 2);
///     md::Layout{.components = 5, .order = {{md::Layout::weights, md::Layout::locations, md::Layout::scales}}};
struct Layout {
  enum Field { weights, locations, scales };
  enum class Family { normal, logistic };
  /// From an output to a scale. `sqrt_exp` is for the logarithm of a variance.
  enum class Transform { none, softplus, exp, sqrt_exp, elu_plus_one };
  /// A component has a scale for each dimension; or one for all; or a lower factor of its covariance, row by row or
  /// in the spiral of TensorFlow Probability's `fill_triangular`. Only the factor's diagonal is transformed.
  enum class Scales { diagonal, isotropic, lower_rows, lower_spiral };

  int components = 1;
  /// The number of targets. With 1, the distribution is of a scalar.
  int dimensions = 1;
  /// Groups of fields, one after another. A group holds its fields for the first component, then for the second, and
  /// so on. One component needs no weights.
  std::vector<std::vector<Field>> order{{weights}, {locations}, {scales}};
  /// If set, a group holds its first value for every component, then its second, and so on.
  bool components_last = false;
  /// If not set, the weights are logits.
  bool weights_are_probabilities = false;
  Scales scale_form = Scales::diagonal;
  Transform scale_transform = Transform::softplus;
  /// Added to each scale after the transform.
  double scale_floor = 0;
  Family family = Family::normal;

  /// A layout by name; docs/interop.md describes each. An unknown name is an ArgumentError that lists the known ones.
  static Layout preset(std::string_view name, int components, int dimensions);
  static std::vector<std::string> preset_names();

  /// The number of outputs.
  int width() const;

  bool operator==(const Layout&) const = default;
};

namespace heads {
/// Throws ArgumentError if the layout contradicts itself.
Head from_layout(const Layout& layout);
}  // namespace heads

}  // namespace mixden
