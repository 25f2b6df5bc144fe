#pragma once

#include <string>

namespace mixden {

/// Answers one JSON request about a distribution, as `mixden query` does, with an object that holds "value". Throws
/// Error if the request is bad.
std::string answer_query(const std::string& request);

}  // namespace mixden
