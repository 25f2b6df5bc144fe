#include "core/shapes.hpp"
#include "graph/gradient.hpp"
#include "graph/lowering.hpp"
#include "graph/operations/registry.hpp"
#include "kernels/reductions.hpp"
#include "mixden/operations.hpp"

namespace mixden {
namespace detail {
namespace {

class Cast final : public Operation {
 public:
  explicit Cast(DType dtype) : dtype_(dtype) {}

  std::string_view name() const override { return "cast"; }
  void save(const Node& /*node*/, NodeWriter& fields) const override { fields.dtype(dtype_); }
  std::vector<int> sources(const Node& node) const override { return iota(node.size); }

  Form form(const Tensors& inputs) const override {
    Form form = form_of(inputs, 1, 1);
    form.dtype = dtype_;
    return form;
  }

  void carry_back(const Tensor& y, const Tensor& g, Backward& backward) const override {
    backward.add(y.node().inputs[0], g);
  }

  LineList lower(const Node& node, Lowering& lowering) const override {
    return lowering.transform({.dtype = dtype_, .inputs = 1, .outputs = 1, .kernel = reductions(dtype_).convert},
                              lowering.lines_of(node.input(0)), node.size);
  }

 private:
  DType dtype_;
};

}  // namespace

Tensor ops::read_cast(const SavedNode& saved) {
  const Tensors inputs = saved.inputs();
  expect(inputs.size() == 1, "wrong number of inputs");
  return cast(inputs[0], saved.dtype());
}

}  // namespace detail

Tensor cast(const Tensor& x, DType dtype) {
  return x.dtype() == dtype ? x : detail::make_node<detail::Cast>({x}, dtype);
}

}  // namespace mixden
