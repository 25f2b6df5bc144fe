#pragma once

#include <map>

#include "distributions/flat/family.hpp"
#include "distributions/impl.hpp"

namespace mixden::detail {

/// The components of one family, along the last axis of each tensor.
struct FlatGroup {
  Tensor weights;
  /// The family's parameters in their usual order. A point has only the first.
  Tensor first;
  Tensor second;
  /// Where the support of a log-normal or gamma begins.
  Tensor origins;
};

using FlatForm = std::map<FlatFamily, FlatGroup>;

/// A scalar distribution as one flat mixture, with shifts and scales folded in. Empty if it is not flat, if it has only
/// points, or if it has both counts and densities.
FlatForm flat_form(const DistributionImpl& distribution, DType dtype = float64);

inline bool is_all_normal(const FlatForm& form) { return form.size() == 1 && form.contains(FlatFamily::normal); }

/// Whether the form has gammas or counts. Tensor operations work out their tails and draws one number at a time, so
/// asking `law_of(form)` is much quicker.
bool is_slow_as_tensors(const FlatForm& form);

/// The form's law and parameters. The form must be in float64, and not empty.
PackedLaw law_of(const FlatForm& form);

}  // namespace mixden::detail
