#include "core/shapes.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <numeric>

#include "core/fail.hpp"

namespace mixden {

int size_of(const Shape& shape) {
  constexpr long long limit = 1LL << 30U;
  long long size = 1;
  for (const int extent : shape) {
    if (extent < 1) detail::fail<ShapeError>("shape {} has an extent that is not positive", to_string(shape));
    size *= extent;
    if (size > limit) detail::fail<ShapeError>("shape {} has more than {} elements", to_string(shape), limit);
  }
  return static_cast<int>(size);
}

std::string to_string(const Shape& shape) { return fmt::format("[{}]", fmt::join(shape, ", ")); }

std::string to_string(DType dtype) { return dtype == float32 ? "float32" : "float64"; }

namespace detail {

Shape broadcast_shapes(const Shape& a, const Shape& b, std::string_view what) {
  Shape result = a.size() >= b.size() ? a : b;
  const Shape& shorter = a.size() >= b.size() ? b : a;
  for (std::size_t i = 0; i < shorter.size(); ++i) {
    int& extent = result[result.size() - shorter.size() + i];
    if (extent != shorter[i] && extent != 1 && shorter[i] != 1) {
      fail<ShapeError>("{}: shapes {} and {} do not broadcast", what, to_string(a), to_string(b));
    }
    extent = std::max(extent, shorter[i]);
  }
  return result;
}

std::vector<int> broadcast_indices(const Shape& from, const Shape& to) {
  std::vector<int> indices{0};
  indices.reserve(size_of(to));
  int stride = 1;
  for (std::size_t back = 1; back <= to.size(); ++back) {
    const int source_extent = back <= from.size() ? from[from.size() - back] : 1;
    const int step = source_extent == 1 ? 0 : stride;
    const std::size_t block = indices.size();
    for (int copy = 1; copy < to[to.size() - back]; ++copy) {
      for (std::size_t i = 0; i < block; ++i) indices.push_back(indices[i] + copy * step);
    }
    stride *= source_extent;
  }
  return indices;
}

int positive_axis(int axis, const Shape& shape, std::string_view what) {
  const int rank = static_cast<int>(shape.size());
  if (axis < -rank || axis >= rank) fail<ShapeError>("{}: shape {} has no axis {}", what, to_string(shape), axis);
  return axis < 0 ? axis + rank : axis;
}

Shape join(Shape front, const Shape& back) {
  for (const int extent : back) front.push_back(extent);
  return front;
}

Shape drop_last(const Shape& shape, std::size_t count) {
  return {shape.begin(), shape.end() - static_cast<std::ptrdiff_t>(std::min(count, shape.size()))};
}

Shape take_last(const Shape& shape, std::size_t count) {
  return {shape.end() - static_cast<std::ptrdiff_t>(std::min(count, shape.size())), shape.end()};
}

std::vector<int> iota(int count, int first) {
  std::vector<int> values(count);
  std::iota(values.begin(), values.end(), first);
  return values;
}

DType dtype_named(std::string_view name) {
  require(name == "float32" || name == "float64", "the element type", name, "float32 or float64");
  return name == "float32" ? float32 : float64;
}

}  // namespace detail
}  // namespace mixden
