#pragma once

namespace mixden::detail {

/// The most bytes that this process could get: the least of the machine's memory with its swap, a container's limit and
/// the process's own limits.
double memory_limit();

}  // namespace mixden::detail
