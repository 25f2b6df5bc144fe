#pragma once

#include "mixden/model.hpp"

// The units that a head takes from its first fit. state/units.hpp says how they are kept.
namespace mixden::detail {

/// The distribution of shift + scale · Y, of the same kinds and with the same parameters. Empty if a part has no such
/// form. `shift` may be empty. Both have the event shape.
Distribution in_units(const Distribution& standard, const Tensor& shift, const Tensor& scale);

/// The shift and scale buffers of a head whose weights are still as initialized, so that a fit may set them.
struct OpenUnits {
  /// Empty for a head whose target cannot be shifted.
  Parameter shift;
  Parameter scale;
  Parameter kernel;

  /// Sets the buffers for good. Throws DataError if the head's element type cannot resolve such a target.
  void settle(const Scaling& target) const;
};

/// The open units of the heads that predict this output: at most one, or one for each member of an ensemble.
std::vector<OpenUnits> open_units(const Model& model, const Distribution& output);

}  // namespace mixden::detail
