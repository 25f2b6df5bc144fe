#include <algorithm>

#include "core/fail.hpp"
#include "core/shapes.hpp"
#include "graph/gradient.hpp"
#include "graph/lowering.hpp"
#include "graph/operations/registry.hpp"
#include "mixden/operations.hpp"

namespace mixden {
namespace detail {
namespace {

class Reshape final : public Operation {
 public:
  explicit Reshape(Shape shape) : shape_(std::move(shape)) {}

  std::string_view name() const override { return "reshape"; }
  void save(const Node& /*node*/, NodeWriter& fields) const override { fields.integers("shape", shape_); }
  std::vector<int> sources(const Node& node) const override { return iota(node.size); }

  Form form(const Tensors& inputs) const override {
    Form form = form_of(inputs, 1, 1);
    if (size_of(shape_) != inputs[0].size())
      fail<ShapeError>("cannot reshape {} to {}", to_string(form.shape), to_string(shape_));
    form.shape = shape_;
    return form;
  }

  void carry_back(const Tensor& y, const Tensor& g, Backward& backward) const override {
    backward.add(y.node().inputs[0], g);
  }

  Slot lower_shared(const Tensor& tensor, Lowering& lowering) const override {
    return lowering.slot_of(tensor.node().input(0));
  }

 private:
  Shape shape_;
};

}  // namespace

Tensor ops::read_reshape(const SavedNode& saved) { return make_node<Reshape>(saved.inputs(), saved.integers("shape")); }

}  // namespace detail

Tensor reshape(const Tensor& x, Shape shape) {
  if (const auto unknown = std::ranges::find(shape, -1); unknown != shape.end()) {
    *unknown = 1;
    const int known = size_of(shape);
    *unknown = x.size() % known == 0 ? x.size() / known : -1;
    if (*unknown < 0) detail::fail<ShapeError>("cannot reshape {} to {}", to_string(x.shape()), to_string(shape));
  }
  return shape == x.shape() ? x : detail::make_node<detail::Reshape>({x}, std::move(shape));
}

}  // namespace mixden
