#include "graph/operations/charge.hpp"

#include "graph/interpreter.hpp"
#include "graph/operations/registry.hpp"
#include "graph/traversal.hpp"

namespace mixden::detail {
namespace {

class Charge final : public Operation {
 public:
  std::string_view name() const override { return "charge"; }
  void save(const Node& /*node*/, NodeWriter& /*fields*/) const override {}

  Form form(const Tensors& inputs) const override {
    const Form form = form_of(inputs, 2, 2);
    expect(inputs[0].is_per_row() && inputs[1].shape().empty(), "the value must be per-row, and the cost a scalar");
    return form;
  }

  void evaluate(const Node& /*node*/, Reference& values) const override {
    values.each([&](int i) { return values(0, i); });
  }

  Tensor simplified(const Tensors& inputs, Simplification /*mode*/) const override { return inputs[0]; }
};

}  // namespace

Tensor ops::read_charge(const SavedNode& saved) { return make_node<Charge>(saved.inputs()); }

Tensor charge(const Tensor& value, const Tensor& cost) { return make_node<Charge>({value, cost}); }

std::vector<Tensor> charges_of(const std::vector<Tensor>& outputs) {
  std::vector<Tensor> costs;
  for (const Tensor& tensor : sorted(outputs)) {
    if (tensor.node().as<Charge>()) costs.push_back(tensor.node().inputs[1]);
  }
  return costs;
}

}  // namespace mixden::detail
