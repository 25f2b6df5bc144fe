#pragma once

#include "mixden/explanation.hpp"

namespace mixden::detail {

/// The part of a report that shows what drives one target, as HTML. `features` counts all that the model has.
std::string drivers_section(const Explanation& explanation, std::size_t features);

}  // namespace mixden::detail
