#pragma once

#include <cstddef>
#include <string>
#include <vector>

namespace mixden {

/// The element type of a tensor or table.
enum class DType { float32, float64 };
inline constexpr DType float32 = DType::float32;
inline constexpr DType float64 = DType::float64;

/// The extents of one row of a tensor. `{}` is a scalar. The number of rows is never part of a shape.
using Shape = std::vector<int>;

/// The product of the extents. Throws ShapeError if one is not positive or the product passes 2^30.
int size_of(const Shape& shape);

/// Gives text such as "[2, 3]" or "float32".
std::string to_string(const Shape& shape);
std::string to_string(DType dtype);

}  // namespace mixden
