#pragma once

#include "mixden/model.hpp"

// The units that a head takes from its first fit. state/units.hpp says how they are kept.
namespace mixden::detail {

/// The distribution of shift + scale · Y, of the same kinds and with the same parameters. Empty if a part has no such
/// form. `shift` may be empty. Both have the event shape.
Distribution in_units(const Distribution& standard, const Tensor& shift, const Tensor& scale);

/// The units of a head that is as it was made.
struct OpenUnits {
  /// Empty for a head whose target cannot be shifted.
  Parameter shift;
  Parameter scale;
  Parameter kernel;

  /// Throws DataError if the head's element type cannot hold such a target.
  void settle(const Scaling& target) const;
};

/// Those of the heads that predict this output of a model: one, or one for each member of an ensemble.
std::vector<OpenUnits> open_units(const Model& model, const Distribution& output);

}  // namespace mixden::detail
