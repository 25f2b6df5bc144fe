#include "core/shapes.hpp"
#include "graph/gradient.hpp"
#include "graph/interpreter.hpp"
#include "graph/lowering.hpp"
#include "graph/operations/registry.hpp"
#include "kernels/reductions.hpp"
#include "mixden/operations.hpp"

namespace mixden {
namespace detail {
namespace {

/// The sum, or the largest element, over the last axis.
class Reduce final : public Operation {
 public:
  explicit Reduce(Map combine) : combine_(combine) {}

  std::string_view name() const override { return is_sum() ? "sum" : "max"; }
  void save(const Node& /*node*/, NodeWriter& /*fields*/) const override {}

  Form form(const Tensors& inputs) const override {
    Form form = form_of(inputs, 1, 1);
    expect(!form.shape.empty(), "a scalar has no axis to reduce");
    form.shape.pop_back();
    return form;
  }

  void evaluate(const Node& node, Reference& values) const override {
    const int width = node.input(0).last_extent();
    values.each([&](int i) {
      double value = values(0, i * width);
      for (int j = 1; j < width; ++j) value = detail::evaluate(combine_, value, values(0, i * width + j), 0);
      return value;
    });
  }

  Tensor expanded(const Tensors& inputs) const override {
    Tensor total = select(inputs[0], 0);
    for (int j = 1; j < inputs[0].shape().back(); ++j) total = make_map(combine_, {total, select(inputs[0], j)});
    return total;
  }

  void carry_back(const Tensor& y, const Tensor& g, Backward& backward) const override {
    const Tensor& x = y.node().inputs[0];
    if (is_sum()) return backward.add(x, broadcast_to(expand_dims(g, -1), x.shape()));
    const Tensor is_largest = equal(x, expand_dims(y, -1));
    backward.add(x, where(is_largest, expand_dims(g / sum(is_largest), -1), 0.0));
  }

  LineList lower(const Node& node, Lowering& lowering) const override {
    const Reductions& kernels = reductions(node.dtype);
    return lowering.transform({.dtype = node.dtype,
                               .inputs = node.input(0).last_extent(),
                               .outputs = 1,
                               .kernel = is_sum() ? kernels.sum : kernels.max,
                               .in_place = true},
                              lowering.lines_of(node.input(0)), node.size);
  }

  // A penalty sums a whole kernel in every step.
  Slot lower_shared(const Tensor& tensor, Lowering& lowering) const override {
    const Node& node = tensor.node();
    if (!is_sum() || node.size != 1) return Operation::lower_shared(tensor, lowering);
    const auto total = [dtype = node.dtype, count = node.input(0).size](void* const* operands) {
      write(dtype, operands[1], 0, reductions(dtype).total(operands[0], count));
    };
    return lowering.compute(node, 1, {total, lowering.slots_of(node.inputs)});
  }

 private:
  bool is_sum() const { return combine_ == Map::add; }

  Map combine_;
};

Tensor reduce(const Tensor& x, int axis, Map combine, std::string_view what) {
  return make_node<Reduce>({move_axis(x, positive_axis(axis, x.shape(), what), -1)}, combine);
}

}  // namespace

Tensor ops::read_sum(const SavedNode& saved) { return make_node<Reduce>(saved.inputs(), Map::add); }
Tensor ops::read_max(const SavedNode& saved) { return make_node<Reduce>(saved.inputs(), Map::maximum); }

}  // namespace detail

Tensor sum(const Tensor& x, int axis) { return detail::reduce(x, axis, detail::Map::add, "sum"); }
Tensor max(const Tensor& x, int axis) { return detail::reduce(x, axis, detail::Map::maximum, "max"); }

}  // namespace mixden
