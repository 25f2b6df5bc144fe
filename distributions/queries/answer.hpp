#pragma once

#include <functional>
#include <string_view>

#include "distributions/impl.hpp"

namespace mixden::detail {

using Query = std::function<Tensor(const Distribution& distribution, const Tensor& argument)>;

/// Asks a query in tensor operations. Concrete rows go through the executor, and a NaN among the results is an error.
Tensor answer(const Distribution& distribution, const Tensor& argument, std::string_view what, const Query& query);

bool is_traced(const Distribution& distribution);

/// The distribution with its concrete rows deferred, so that what is asked of it can go to `compute`.
Distribution defer(const Distribution& distribution);

}  // namespace mixden::detail
