#pragma once

#include <optional>

#include "distributions/impl.hpp"

namespace mixden::detail {

/// The same distribution from the fewest kinds: every mixture lists its components, whatever is independent is one
/// flat, batched "blockwise", and shifts and scales are folded into the families that allow it. Dependent joints stay
/// as they are. An event that is not a scalar becomes a vector.
Distribution plain_form(const Distribution& distribution);

/// A multivariate normal or Student's t, in float64.
struct Ellipse {
  Tensor loc;
  Tensor scatter;
  /// Empty for a normal.
  Tensor df{};
};

/// The ellipse that a distribution in plain form is, or nothing if it is no normal or multivariate t.
std::optional<Ellipse> ellipse_of(const Distribution& distribution);

}  // namespace mixden::detail
