#pragma once

#include <fmt/core.h>

#include <utility>

#include "mixden/error.hpp"

namespace mixden::detail {

template <class E, class... Args>
[[noreturn]] void fail(fmt::format_string<Args...> message, Args&&... arguments) {
  throw E(fmt::format(message, std::forward<Args>(arguments)...));
}

/// Checks an option or argument: "epochs is -1; it must be positive".
template <class T>
void require(bool holds, std::string_view name, const T& value, std::string_view constraint) {
  if (!holds) fail<ArgumentError>("{} is {}; it must be {}", name, value, constraint);
}

}  // namespace mixden::detail
