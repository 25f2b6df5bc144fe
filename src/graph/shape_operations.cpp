// The functions that rearrange a tensor, which are made of `reshape`, `gather` and `concatenate`.
#include "core/fail.hpp"
#include "core/shapes.hpp"
#include "graph/node.hpp"
#include "mixden/operations.hpp"

namespace mixden {
namespace {

using namespace detail;

int size_after(const Shape& shape, int axis) { return size_of(take_last(shape, shape.size() - axis - 1)); }

}  // namespace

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
  return gather_flat(x, shape, broadcast_indices(x.shape(), shape));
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
  return gather_flat(x, shape, std::move(indices));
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
  return gather_flat(x, shape, std::move(flat));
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

Tensor stack(const std::vector<Tensor>& parts, int axis) {
  Shape shape;
  for (const Tensor& part : parts) shape = broadcast_shapes(shape, part.shape(), "stack");
  std::vector<Tensor> pieces = parts;
  for (Tensor& piece : pieces) piece = expand_dims(broadcast_to(piece, shape), axis);
  return concatenate(pieces, axis);
}

}  // namespace mixden
