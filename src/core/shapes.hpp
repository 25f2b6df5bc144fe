#pragma once

#include <string_view>
#include <vector>

#include "mixden/shape.hpp"

namespace mixden::detail {

/// The shape that both broadcast to, by NumPy's rule. `what` names the operation in the error.
Shape broadcast_shapes(const Shape& a, const Shape& b, std::string_view what);

/// For each element of `to`, the element of `from` that broadcasting puts there.
std::vector<int> broadcast_indices(const Shape& from, const Shape& to);

/// Turns an axis that may count from the end into one that counts from the start.
int positive_axis(int axis, const Shape& shape, std::string_view what);

Shape join(Shape front, const Shape& back);
Shape drop_last(const Shape& shape, std::size_t count = 1);
Shape take_last(const Shape& shape, std::size_t count);

/// `count` integers from `first` on.
std::vector<int> iota(int count, int first = 0);

DType dtype_named(std::string_view name);

}  // namespace mixden::detail
