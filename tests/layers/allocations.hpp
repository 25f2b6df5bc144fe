#pragma once

#include <cstddef>

namespace mixden::test {

/// How often this thread has called `operator new`, which this program replaces.
std::size_t allocations();

}  // namespace mixden::test
