#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "runtime/executor.hpp"

// Helpers for Predictor, Stepper and Decoder, which answer for one row without allocating.
namespace mixden::detail {

/// The same tensors over copies of the weights.
std::vector<Tensor> with_own_weights(const std::vector<Tensor>& tensors);

/// Turns the weights, and all that depends on them alone, into constants, so that no call computes them again.
std::vector<Tensor> with_shared_work_done(const std::vector<Tensor>& outputs);

/// A row or a column of `width` values, as a row.
Rows as_row(const Rows& values, int width, std::string_view name);

/// Points the first feeds at their parts of one row or column, which holds all inputs in order.
void feed_row(const Rows& values, std::span<const int> widths, std::span<Feed> feeds);

/// One per-row vector in float64 with the elements of all tensors, in order.
Tensor joined(std::vector<Tensor> tensors);
/// Undoes `joined`: cuts `flat` into tensors with the shapes and types of `tensors`.
std::vector<Tensor> cut_like(const Tensor& flat, std::vector<Tensor> tensors);

}  // namespace mixden::detail
