#include "core/shapes.hpp"
#include "graph/gradient.hpp"
#include "graph/operations/registry.hpp"

namespace mixden::detail {
namespace {

/// A shared value in every row.
class Spread final : public Operation {
 public:
  std::string_view name() const override { return "spread"; }
  void save(const Node& /*node*/, NodeWriter& /*fields*/) const override {}
  std::vector<int> sources(const Node& node) const override { return iota(node.size); }
  Tensor rebuilt(const Tensors& inputs) const override { return with_rows(inputs[0]); }

  Form form(const Tensors& inputs) const override {
    const Form form = form_of(inputs, 1, 1);
    expect(!form.per_row, "the input's rows do not suit it");
    return {form.shape, form.dtype, true, true};
  }

  void carry_back(const Tensor& y, const Tensor& g, Backward& backward) const override {
    backward.add(y.node().inputs[0], g);
  }
};

}  // namespace

Tensor ops::read_spread(const SavedNode& saved) { return make_node<Spread>(saved.any_inputs()); }

Tensor with_rows(const Tensor& tensor) { return tensor.is_per_row() ? tensor : make_node<Spread>({tensor}); }

}  // namespace mixden::detail
