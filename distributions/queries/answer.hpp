#pragma once

#include <functional>
#include <string_view>

#include "distributions/impl.hpp"

namespace mixden::detail {

using Query = std::function<Tensor(const Distribution& distribution, const std::vector<Tensor>& arguments)>;

/// Asks a query in tensor operations, whose result may be empty. Concrete rows go through the executor, and a NaN
/// among the results is an error that begins with `what`.
Tensor answer(const Distribution& distribution, const std::vector<Tensor>& arguments, std::string_view what,
              const Query& query);

bool is_traced(const Distribution& distribution);
bool has_rows(const Distribution& distribution);

/// The distribution with its concrete rows deferred, so that what is asked of it can go to `compute`.
Distribution defer(const Distribution& distribution);
/// The reverse of `defer`: computes whatever depends on deferred rows.
Distribution settle(const Distribution& distribution);
/// Constants that hold the tensors' present values.
std::vector<Tensor> settle(std::vector<Tensor> tensors);

/// For queries that cannot be traced: the distribution with its rows deferred, and its parameters' present values.
Distribution snapshot(const Distribution& distribution, std::string_view query);

/// Calls `visit(index, parameters)` on threads, for each row of `distribution` and each entry of its batch.
/// `parameters` is in float64, from a snapshot; its other axes broadcast to the batch shape.
void for_each_member(const Distribution& distribution, const Tensor& parameters,
                     const std::function<void(std::size_t index, const double* parameters)>& visit);

}  // namespace mixden::detail
