#include "core/fail.hpp"
#include "core/shapes.hpp"
#include "graph/gradient.hpp"
#include "graph/interpreter.hpp"
#include "graph/lowering.hpp"
#include "graph/operations/registry.hpp"
#include "mixden/operations.hpp"

namespace mixden::detail {
namespace {

/// A Kernel of the first input's last axis. A second input is the same value in plain operations. With `partials`, the
/// result has a last axis for the value and then the derivative by each argument.
class Apply final : public Operation {
 public:
  Apply(std::shared_ptr<const Kernel> kernel, bool partials) : kernel_(std::move(kernel)), partials_(partials) {}

  std::string_view name() const override { return partials_ ? "partials" : "apply"; }
  bool goes_first() const override { return partials_; }

  void save(const Node& node, NodeWriter& fields) const override {
    partials_ ? Operation::save(node, fields) : fields.text("kernel", kernel_->name());
  }

  Form form(const Tensors& inputs) const override {
    Form form = form_of(inputs, 1, 2);
    expect(!form.shape.empty() && kernel_->accepts(form.shape.back()), "the kernel does not take that many arguments");
    expect(inputs.size() == 1 ||
               (inputs[1].shape() == drop_last(form.shape) && inputs[1].is_per_row() == inputs[0].is_per_row()),
           "the plain definition has another shape");
    form.shape = join(drop_last(form.shape), partials_ ? Shape{form.shape.back() + 1} : Shape{});
    return form;
  }

  Tensor simplified(const Tensors& inputs, Simplification mode) const override {
    if (inputs.size() == 1) return {};
    return mode.fusion ? make_apply(kernel_, inputs[0]) : inputs[1];
  }

  Tensor rebuilt(const Tensors& inputs) const override {
    return inputs.size() == 2 ? make_apply(kernel_, inputs[0], inputs[1]) : Tensor();
  }

  void evaluate(const Node& node, Reference& values) const override {
    if (node.inputs.size() == 2) return values.each([&](int i) { return values(1, i); });
    constexpr std::size_t lanes = vector_bytes / sizeof(double);
    const int arity = node.input(0).last_extent();
    const int outputs = partials_ ? arity + 1 : 1;
    Buffer memory(float64, (2 * arity + outputs) * lanes);
    std::vector<void*> table(arity + outputs);
    for (std::size_t k = 0; k < table.size(); ++k) table[k] = memory.data(k * lanes);
    values.each([&](int i) {
      if (i % outputs == 0) {
        for (int k = 0; k < arity; ++k) memory.set(k * lanes, values(0, i / outputs * arity + k));
        kernel_->run(float64, {table.data(), 1, arity, outputs, 1}, memory.data(table.size() * lanes));
      }
      return memory[(arity + i % outputs) * lanes];
    });
  }

  void carry_back(const Tensor& y, const Tensor& g, Backward& backward) const override {
    if (partials_) return Operation::carry_back(y, g, backward);
    if (!kernel_->is_differentiable()) fail<ArgumentError>("no gradient is available for \"{}\"", kernel_->name());
    const Tensor partials = make_node<Apply>(y.node().inputs, kernel_, true);
    backward.add(y.node().inputs[0], chain(expand_dims(g, -1), slice(partials, 1, partials.shape().back())));
  }

  // Where the derivatives are computed, the value comes with them.
  LineList lower(const Node& node, Lowering& lowering) const override {
    const int arity = node.input(0).last_extent();
    LineList& known = lowering.shelf(node.input(0), kernel_.get());
    if (!partials_ && !known.empty()) {
      LineList values(node.size);
      for (std::size_t i = 0; i < values.size(); ++i) values[i] = known[i * (arity + 1)];
      return values;
    }
    lowering.need_scratch(arity * vector_bytes);
    LineList lines = lowering.transform({.kind = Instruction::Kind::apply,
                                         .dtype = node.dtype,
                                         .inputs = arity,
                                         .outputs = partials_ ? arity + 1 : 1,
                                         .function = kernel_},
                                        lowering.lines_of(node.input(0)), node.size);
    if (partials_) known = lines;
    return lines;
  }

 private:
  std::shared_ptr<const Kernel> kernel_;
  bool partials_;
};

}  // namespace

Tensor ops::read_apply(const SavedNode& saved) {
  return make_node<Apply>(saved.inputs(), saved.resolver.kernel(saved.text("kernel")), false);
}

Tensor make_apply(std::shared_ptr<const Kernel> kernel, const Tensor& arguments, const Tensor& plain) {
  if (!plain.defined()) return make_node<Apply>({arguments}, std::move(kernel), false);
  if (!arguments.is_traced() || !arguments.is_per_row() || arguments.dtype() != plain.dtype()) return plain;
  return make_node<Apply>({arguments, plain}, std::move(kernel), false);
}

}  // namespace mixden::detail
