#pragma once

#include "mixden/callback.hpp"

namespace mixden::detail {

/// A warning for each logger or checkpoint among `own` that was loaded, and so has no path, unless the run was given a
/// callback of the same kind.
std::vector<std::string> idle_callback_warnings(const std::vector<AnyCallback>& own,
                                                const std::vector<AnyCallback>& of_the_run);

}  // namespace mixden::detail
