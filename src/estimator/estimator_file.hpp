#pragma once

#include "mixden/callback.hpp"

namespace mixden::detail {

/// A line for each loaded logger or checkpoint in whose place the run was given none.
std::vector<std::string> idle_callback_warnings(const std::vector<AnyCallback>& own,
                                                const std::vector<AnyCallback>& of_the_run);

}  // namespace mixden::detail
