#include <algorithm>

#include "core/shapes.hpp"
#include "graph/gradient.hpp"
#include "graph/interpreter.hpp"
#include "graph/lowering.hpp"
#include "graph/operations/registry.hpp"
#include "mixden/operations.hpp"

namespace mixden::detail {
namespace {

class Gather final : public Operation {
 public:
  Gather(Shape shape, std::vector<int> indices) : shape_(std::move(shape)), indices_(std::move(indices)) {}

  std::string_view name() const override { return "gather"; }
  std::vector<int> sources(const Node& /*node*/) const override { return indices_; }

  void save(const Node& /*node*/, NodeWriter& fields) const override {
    fields.integers("shape", shape_);
    fields.integers("indices", indices_);
  }

  Form form(const Tensors& inputs) const override {
    Form form = form_of(inputs, 1, 1);
    expect(std::ssize(indices_) == size_of(shape_), "the indices do not fit the shape");
    const int bound = inputs[0].size();
    expect(std::ranges::all_of(indices_, [=](int i) { return i >= 0 && i < bound; }), "an index is out of range");
    form.shape = shape_;
    return form;
  }

  void evaluate(const Node& /*node*/, Reference& values) const override {
    values.each([&](int i) { return values(0, indices_[i]); });
  }

  void carry_back(const Tensor& y, const Tensor& g, Backward& backward) const override {
    backward.add_at(y.node().inputs[0], g, indices_);
  }

  // Consecutive elements need no copy.
  Slot lower_shared(const Tensor& tensor, Lowering& lowering) const override {
    if (indices_ != iota(tensor.size(), indices_[0])) return Operation::lower_shared(tensor, lowering);
    const Slot whole = lowering.slot_of(tensor.node().input(0));
    return {whole.storage, whole.offset + indices_[0]};
  }

 private:
  Shape shape_;
  std::vector<int> indices_;
};

}  // namespace

Tensor ops::read_gather(const SavedNode& saved) {
  return make_node<Gather>(saved.inputs(), saved.integers("shape"), saved.integers("indices"));
}

Tensor gather_flat(const Tensor& x, Shape shape, std::vector<int> indices) {
  if (std::ssize(indices) == x.size() && indices == iota(x.size())) return reshape(x, shape);
  return make_node<Gather>({x}, std::move(shape), std::move(indices));
}

}  // namespace mixden::detail
