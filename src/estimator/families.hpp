#pragma once

#include <string>
#include <string_view>

#include "mixden/heads.hpp"

namespace mixden::detail {

/// A family that an estimator can be asked for by name.
struct Family {
  /// What may be done to a target without leaving the family.
  enum class Units { shift_and_scale, scale, fixed };

  std::string_view name;
  Units units;
  /// One component of a mixture over all targets.
  Head (*head)(int targets, double scale_floor);
};

/// Throws ArgumentError, with the known names, for another.
const Family& family_named(const std::string& name);

}  // namespace mixden::detail
