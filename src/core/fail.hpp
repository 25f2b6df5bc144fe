#pragma once

#include <fmt/core.h>

#include <utility>

#include "core/text.hpp"
#include "mixden/error.hpp"

namespace mixden::detail {

template <class E, class... Args>
[[noreturn]] void fail(fmt::format_string<Args...> message, Args&&... arguments) {
  // Messages quote files and names that a stranger may have chosen, and end up on terminals.
  throw E(without_controls(fmt::format(message, std::forward<Args>(arguments)...), "\n"));
}

/// Checks an option or argument: "epochs is -1; it must be positive".
template <class T>
void require(bool holds, std::string_view name, const T& value, std::string_view constraint) {
  if (!holds) fail<ArgumentError>("{} is {}; it must be {}", name, value, constraint);
}

}  // namespace mixden::detail
