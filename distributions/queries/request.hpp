#pragma once

#include "core/json.hpp"

namespace mixden::detail {

/// Answers one request of `mixden query` with an object that holds "value". Throws if the request is bad.
Json answer_request(const Json& request);

}  // namespace mixden::detail
