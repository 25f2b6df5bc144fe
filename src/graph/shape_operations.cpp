#include <algorithm>

#include "core/fail.hpp"
#include "core/shapes.hpp"
#include "graph/node.hpp"
#include "mixden/operations.hpp"

namespace mixden {
namespace {

using namespace detail;

Tensor pick(const Tensor& x, Shape shape, std::vector<int> indices) {
  if (indices == iota(x.size())) return reshape(x, shape);
  return make_node(Op::gather, {x}, {.shape = std::move(shape), .indices = std::move(indices)});
}

int size_after(const Shape& shape, int axis) { return size_of(take_last(shape, shape.size() - axis - 1)); }

/// The shape that all parts broadcast to, with the extent 1 on `free_axis`, which counts from the end.
Shape common_shape(const std::vector<Tensor>& parts, int free_axis) {
  Shape common;
  for (const Tensor& part : parts) {
    Shape shape = part.shape();
    shape[positive_axis(free_axis, shape, "concatenate")] = 1;
    try {
      common = broadcast_shapes(common, shape, "concatenate");
    } catch (const ShapeError&) {
      fail<ShapeError>("concatenate: shapes {} and {} differ outside axis {}", to_string(parts[0].shape()),
                       to_string(part.shape()), free_axis);
    }
  }
  return common;
}

}  // namespace

Tensor cast(const Tensor& x, DType dtype) {
  return x.dtype() == dtype ? x : make_node(Op::cast, {x}, {.dtype = dtype});
}

Tensor reshape(const Tensor& x, Shape shape) {
  if (const auto unknown = std::ranges::find(shape, -1); unknown != shape.end()) {
    *unknown = 1;
    const int known = size_of(shape);
    *unknown = x.size() % known == 0 ? x.size() / known : -1;
    if (*unknown < 0) fail<ShapeError>("cannot reshape {} to {}", to_string(x.shape()), to_string(shape));
  }
  return shape == x.shape() ? x : make_node(Op::reshape, {x}, {.shape = std::move(shape)});
}

Tensor flatten(const Tensor& x) { return reshape(x, {x.size()}); }

Tensor expand_dims(const Tensor& x, int axis) {
  Shape shape = x.shape();
  shape.insert(shape.begin() + positive_axis(axis, join(shape, {1}), "expand_dims"), 1);
  return reshape(x, shape);
}

Tensor broadcast_to(const Tensor& x, const Shape& shape) {
  if (x.shape() == shape) return x;
  if (broadcast_shapes(x.shape(), shape, "broadcast_to") != shape) {
    fail<ShapeError>("cannot broadcast {} to {}", to_string(x.shape()), to_string(shape));
  }
  return pick(x, shape, broadcast_indices(x.shape(), shape));
}

Tensor move_axis(const Tensor& x, int from, int to) {
  from = positive_axis(from, x.shape(), "move_axis");
  to = positive_axis(to, x.shape(), "move_axis");
  if (from == to) return x;
  std::vector<int> axes = iota(x.rank());
  axes.erase(axes.begin() + from);
  axes.insert(axes.begin() + to, from);
  Shape shape;
  std::vector<int> indices{0};
  for (const int axis : axes) {
    shape.push_back(x.shape()[axis]);
    const int stride = size_after(x.shape(), axis);
    std::vector<int> finer;
    for (const int index : indices) {
      for (int i = 0; i < shape.back(); ++i) finer.push_back(index + i * stride);
    }
    indices = std::move(finer);
  }
  return pick(x, shape, std::move(indices));
}

Tensor gather(const Tensor& x, const std::vector<int>& indices, int axis) {
  axis = positive_axis(axis, x.shape(), "gather");
  const int extent = x.shape()[axis];
  const int inner = size_after(x.shape(), axis);
  Shape shape = x.shape();
  shape[axis] = static_cast<int>(indices.size());
  std::vector<int> flat;
  flat.reserve(size_of(shape));
  for (int start = 0; start < x.size(); start += extent * inner) {
    for (const int index : indices) {
      if (index < -extent || index >= extent) {
        fail<ShapeError>("index {} is outside axis {} of shape {}", index, axis, to_string(x.shape()));
      }
      for (int i = 0; i < inner; ++i) flat.push_back(start + (index < 0 ? index + extent : index) * inner + i);
    }
  }
  return pick(x, shape, std::move(flat));
}

Tensor slice(const Tensor& x, int begin, int end, int axis) {
  if (begin < 0 || end <= begin || end > x.shape()[positive_axis(axis, x.shape(), "slice")]) {
    fail<ShapeError>("cannot slice {} to {} from axis {} of shape {}", begin, end, axis, to_string(x.shape()));
  }
  return gather(x, iota(end - begin, begin), axis);
}

Tensor select(const Tensor& x, int index, int axis) {
  Shape shape = x.shape();
  shape.erase(shape.begin() + positive_axis(axis, shape, "index"));
  return reshape(gather(x, {index}, axis), shape);
}

Tensor concatenate(const std::vector<Tensor>& parts, int axis) {
  if (parts.empty()) fail<ArgumentError>("concatenate needs at least one tensor");
  const int back = positive_axis(axis, parts[0].shape(), "concatenate") - parts[0].rank();
  Shape shape = common_shape(parts, back);
  const Shape leading = drop_last(shape, -back);
  int& extent = shape[leading.size()];
  const DType dtype = common_dtype(parts);
  std::vector<Tensor> pieces;
  int total = 0;
  for (const Tensor& part : parts) {
    extent = part.shape()[part.rank() + back];
    total += extent;
    pieces.push_back(reshape(broadcast_to(cast(part, dtype), shape), join(leading, {-1})));
  }
  extent = total;
  return reshape(pieces.size() == 1 ? pieces[0] : make_node(Op::concatenate, pieces), shape);
}

Tensor stack(const std::vector<Tensor>& parts, int axis) {
  Shape shape;
  for (const Tensor& part : parts) shape = broadcast_shapes(shape, part.shape(), "stack");
  std::vector<Tensor> pieces = parts;
  for (Tensor& piece : pieces) piece = expand_dims(broadcast_to(piece, shape), axis);
  return concatenate(pieces, axis);
}

}  // namespace mixden
