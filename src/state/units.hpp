#pragma once

#include <optional>
#include <string>

#include "state/path.hpp"

// A head keeps its target's units in two buffers beside its kernel, which a new model's first fit sets. They give the
// kernel its meaning, so they are restored with it; a file that lacks them has weights for a target as it is.
namespace mixden::detail {

inline constexpr std::string_view shift_name = ".target_shift";
inline constexpr std::string_view scale_name = ".target_scale";

/// If the path is that of such a buffer, the value with which it changes nothing.
inline std::optional<double> neutral_units(std::string_view path) {
  const std::string_view name = path.substr(path.rfind('/') + 1);
  if (name != shift_name && name != scale_name) return std::nullopt;
  return name == scale_name ? 1 : 0;
}

}  // namespace mixden::detail
