#include "core/shapes.hpp"
#include "graph/gradient.hpp"
#include "graph/interpreter.hpp"
#include "graph/lowering.hpp"
#include "graph/operations/registry.hpp"
#include "kernels/reductions.hpp"
#include "mixden/operations.hpp"

namespace mixden::detail {
namespace {

/// [… , m, k] times [… , k, n], where each row has matrices of its own, as attention has. Each element is one dot
/// product, so the single terms take no memory.
class RowMatmul final : public Operation {
 public:
  std::string_view name() const override { return "row_matmul"; }
  void save(const Node& /*node*/, NodeWriter& /*fields*/) const override {}

  Form form(const Tensors& inputs) const override {
    Form form = form_of(inputs, 2, 2);
    const Shape& b = inputs[1].shape();
    expect(b.size() >= 2 && b.size() == form.shape.size() && drop_last(b, 2) == drop_last(form.shape, 2) &&
               b.end()[-2] == form.shape.back(),
           "the matrices do not fit together");
    form.shape.back() = b.back();
    return form;
  }

  void evaluate(const Node& node, Reference& values) const override {
    values.each([&](int i) {
      double total = 0;
      for_terms(node, i, [&](int a, int b) { total += values(0, a) * values(1, b); });
      return total;
    });
  }

  Tensor expanded(const Tensors& inputs) const override {
    return sum(expand_dims(inputs[0], -1) * expand_dims(inputs[1], -3), -2);
  }

  void carry_back(const Tensor& y, const Tensor& g, Backward& backward) const override {
    const Node& node = y.node();
    const auto transposed = [&](std::size_t k) { return move_axis(node.inputs[k], -1, -2); };
    if (backward.needs(node, 0)) backward.add(node.inputs[0], row_matmul(g, transposed(1)));
    if (backward.needs(node, 1)) backward.add(node.inputs[1], row_matmul(transposed(0), g));
  }

  LineList lower(const Node& node, Lowering& lowering) const override {
    const LineList first = lowering.lines_of(node.input(0));
    const LineList second = lowering.lines_of(node.input(1));
    LineList pairs;
    for (int i = 0; i < node.size; ++i)
      for_terms(node, i, [&](int a, int b) { pairs.insert(pairs.end(), {first[a], second[b]}); });
    return lowering.transform({.dtype = node.dtype,
                               .inputs = 2 * node.input(0).last_extent(),
                               .outputs = 1,
                               .kernel = reductions(node.dtype).dot,
                               .in_place = true},
                              pairs, node.size);
  }

 private:
  /// Visits the pairs of elements whose products add up to element i.
  template <class Visit>
  static void for_terms(const Node& node, int i, const Visit& visit) {
    const int depth = node.input(0).last_extent();
    const int width = node.last_extent();
    const int matrix = i / width / node.shape.end()[-2];
    for (int k = 0; k < depth; ++k) visit(i / width * depth + k, (matrix * depth + k) * width + i % width);
  }
};

}  // namespace

Tensor ops::read_row_matmul(const SavedNode& saved) { return make_node<RowMatmul>(saved.inputs()); }

Tensor row_matmul(const Tensor& a, const Tensor& b) { return make_node<RowMatmul>({a, b}); }

}  // namespace mixden::detail
