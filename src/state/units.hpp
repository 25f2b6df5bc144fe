#pragma once

#include <optional>
#include <string>

#include "state/path.hpp"

// A head keeps its target's units in two buffers beside its kernel, which a new model's first fit sets. The kernel's
// values only make sense in those units, so the buffers are restored with the kernel. In a file that lacks them, the
// weights are for an unscaled target.
namespace mixden::detail {

inline constexpr std::string_view shift_name = ".target_shift";
inline constexpr std::string_view scale_name = ".target_scale";

/// For the path of such a buffer, its neutral value: 0 for the shift and 1 for the scale. For other paths, nothing.
inline std::optional<double> neutral_units(std::string_view path) {
  const std::string_view name = path.substr(path.rfind('/') + 1);
  if (name != shift_name && name != scale_name) return std::nullopt;
  return name == scale_name ? 1 : 0;
}

}  // namespace mixden::detail
