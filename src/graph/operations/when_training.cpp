#include "core/shapes.hpp"
#include "graph/interpreter.hpp"
#include "graph/operations/registry.hpp"
#include "mixden/operations.hpp"

namespace mixden {
namespace detail {
namespace {

/// The first input in training, else the second.
class WhenTraining final : public Operation {
 public:
  std::string_view name() const override { return "when_training"; }
  void save(const Node& /*node*/, NodeWriter& /*fields*/) const override {}

  Form form(const Tensors& inputs) const override {
    const Form form = form_of(inputs, 2, 2);
    expect(inputs[1].shape() == form.shape && inputs[1].is_per_row() == inputs[0].is_per_row(), "the branches differ");
    return form;
  }

  void evaluate(const Node& /*node*/, Reference& values) const override {
    values.each([&](int i) { return values(1, i); });
  }

  Tensor simplified(const Tensors& inputs, Simplification mode) const override { return inputs[mode.training ? 0 : 1]; }
  Tensor rebuilt(const Tensors& inputs) const override { return when_training(inputs[0], inputs[1]); }
};

}  // namespace

Tensor ops::read_when_training(const SavedNode& saved) { return make_node<WhenTraining>(saved.inputs()); }

}  // namespace detail

Tensor when_training(const Tensor& training, const Tensor& inference) {
  const DType dtype = detail::common_dtype({training, inference});
  const Shape shape = detail::broadcast_shapes(training.shape(), inference.shape(), "when_training");
  const auto fit = [&](const Tensor& branch) {
    const Tensor fitted = broadcast_to(cast(branch, dtype), shape);
    return training.is_per_row() || inference.is_per_row() ? detail::with_rows(fitted) : fitted;
  };
  if (inference.is_per_row() && !inference.is_traced()) return fit(inference);
  // Spreading makes the choice traced, so that a choice between literals is not made at once.
  const bool literal = detail::is_literal(training) && detail::is_literal(inference);
  return detail::make_node<detail::WhenTraining>({literal ? detail::with_rows(fit(training)) : fit(training),
                                                  literal ? detail::with_rows(fit(inference)) : fit(inference)});
}

}  // namespace mixden
