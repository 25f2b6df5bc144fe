#include "core/fail.hpp"
#include "core/shapes.hpp"
#include "graph/gradient.hpp"
#include "graph/operations/registry.hpp"
#include "mixden/operations.hpp"

namespace mixden {
namespace detail {
namespace {

/// Joins its inputs along the last axis.
class Concatenate final : public Operation {
 public:
  std::string_view name() const override { return "concatenate"; }
  void save(const Node& /*node*/, NodeWriter& /*fields*/) const override {}

  Form form(const Tensors& inputs) const override {
    Form form = form_of(inputs, 1, any_number);
    form.shape = join(drop_last(form.shape), {0});
    for (const Tensor& input : inputs) {
      expect(input.rank() > 0 && drop_last(input.shape()) == drop_last(form.shape), "the leading axes differ");
      form.shape.back() += input.shape().back();
      size_of(form.shape);
    }
    return form;
  }

  std::vector<int> sources(const Node& node) const override {
    std::vector<int> from;
    from.reserve(node.size);
    for (int outer = 0; std::ssize(from) < node.size; ++outer) {
      for (int first = 0; const Tensor& input : node.inputs) {
        const int width = input.shape().back();
        for (int j = 0; j < width; ++j) from.push_back(first + outer * width + j);
        first += input.size();
      }
    }
    return from;
  }

  // A dense layer's gradient appends a 1, for the bias, to the layer's input. That leaves the input as sparse as it
  // was.
  bool is_mostly_zero(const Node& node) const override {
    const Node& most = node.input(0);
    return most.last_extent() + 1 == node.last_extent() && most.op->is_mostly_zero(most);
  }

  void carry_back(const Tensor& y, const Tensor& g, Backward& backward) const override {
    const Node& node = y.node();
    int end = 0;
    for (std::size_t k = 0; k < node.inputs.size(); ++k) {
      const int begin = std::exchange(end, end + node.input(k).last_extent());
      if (backward.needs(node, k)) backward.add(node.inputs[k], slice(g, begin, end));
    }
  }
};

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

Tensor ops::read_concatenate(const SavedNode& saved) { return make_node<Concatenate>(saved.inputs()); }

}  // namespace detail

using namespace detail;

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
  return reshape(pieces.size() == 1 ? pieces[0] : make_node<Concatenate>(pieces), shape);
}

}  // namespace mixden
