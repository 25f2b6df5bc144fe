#include "graph/interpreter.hpp"
#include "graph/lowering.hpp"
#include "kernels/reductions.hpp"

namespace mixden::detail {
namespace {

/// The gradient of `gather` and of broadcasting.
class ScatterAdd final : public Operation {
 public:
  ScatterAdd(Shape shape, std::vector<int> indices) : shape_(std::move(shape)), indices_(std::move(indices)) {}

  std::string_view name() const override { return "scatter_add"; }

  Form form(const Tensors& inputs) const override {
    Form form = form_of(inputs, 1, any_number);
    form.shape = shape_;
    return form;
  }

  void evaluate(const Node& node, Reference& values) const override {
    values.each_row([&](std::vector<double>& result) {
      auto index = indices_.begin();
      for (std::size_t k = 0; k < node.inputs.size(); ++k) {
        for (int j = 0; j < node.input(k).size; ++j) result[*index++] += values(k, j);
      }
    });
  }

  LineList lower(const Node& node, Lowering& lowering) const override {
    std::vector<LineList> terms(node.size);
    for (auto index = indices_.begin(); const std::size_t line : lowering.lines_of_inputs(node))
      terms[*index++].push_back(line);
    LineList result;
    for (const LineList& lines : terms) {
      const Instruction sum{.dtype = node.dtype,
                            .inputs = static_cast<int>(lines.size()),
                            .outputs = 1,
                            .kernel = reductions(node.dtype).sum,
                            .in_place = true};
      result.push_back(lines.empty()       ? lowering.literal(node.dtype, 0)
                       : lines.size() == 1 ? lines[0]
                                           : lowering.transform(sum, lines, 1)[0]);
    }
    return result;
  }

 private:
  Shape shape_;
  std::vector<int> indices_;
};

}  // namespace

Tensor scatter_add(Tensors pieces, Shape shape, std::vector<int> indices) {
  return make_node<ScatterAdd>(std::move(pieces), std::move(shape), std::move(indices));
}

}  // namespace mixden::detail
