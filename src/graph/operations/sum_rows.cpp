#include "graph/gradient.hpp"
#include "graph/lowering.hpp"

namespace mixden::detail {
namespace {

class SumRows final : public Operation {
 public:
  std::string_view name() const override { return "sum_rows"; }

  Form form(const Tensors& inputs) const override {
    const Form form = form_of(inputs, 1, 1);
    expect(form.per_row, "the input's rows do not suit it");
    return {form.shape, form.dtype, false, true};
  }

  void carry_back(const Tensor& y, const Tensor& g, Backward& backward) const override {
    backward.add(y.node().inputs[0], g);
  }

  Slot lower_shared(const Tensor& tensor, Lowering& lowering) const override {
    const Slot slot = lowering.accumulator(tensor.node());
    lowering.emit({.kind = Instruction::Kind::sum_rows,
                   .dtype = tensor.dtype(),
                   .inputs = 1,
                   .slots = {slot},
                   .lines = lowering.lines_of(tensor.node().input(0))});
    return slot;
  }
};

}  // namespace

Tensor sum_rows(const Tensor& tensor) { return make_node<SumRows>({tensor}); }

}  // namespace mixden::detail
