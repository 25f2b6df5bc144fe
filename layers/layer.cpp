#include "layers/layer.hpp"

#include "distributions/structure.hpp"
#include "graph/traversal.hpp"
#include "layers/mark.hpp"
#include "state/walk.hpp"

namespace mixden {
namespace detail {
namespace {

using Lister = std::vector<Tensor> (*)(const Distribution&);

std::vector<Tensor> collect(const Outputs& outputs, Lister list) {
  std::vector<Tensor> tensors;
  for (const auto& [name, value] : outputs.items()) {
    const std::vector<Tensor> own =
        value.is_distribution() ? list(value.distribution()) : std::vector<Tensor>(1, value.tensor());
    tensors.insert(tensors.end(), own.begin(), own.end());
  }
  return tensors;
}

template <class Replace>
Outputs rebuild(const Outputs& outputs, const std::vector<Tensor>& tensors, Lister list, Replace replace_in) {
  std::vector<Outputs::Named> items = outputs.items();
  auto next = tensors.begin();
  for (auto& [name, value] : items) {
    if (!value.is_distribution()) {
      value = *next++;
      continue;
    }
    const std::vector<Tensor> own = list(value.distribution());
    value = replace_in(value.distribution(), own, std::vector<Tensor>(next, next + std::ssize(own)));
    next += std::ssize(own);
  }
  return Outputs(std::move(items));
}

/// Removes the marks of layers that `outer` tracks. Their paths lie below `outer`, so a model must not adopt them as
/// its own children.
std::vector<Tensor> without_inner_marks(const Layer& outer, const std::vector<Tensor>& inputs,
                                        const std::vector<Tensor>& outputs) {
  const Tree tree = walk(outer);
  if (tree.modules.size() == 1) return outputs;
  const auto unmark = [&](const Tensor& old, const std::vector<Tensor>& sources) {
    const Mark* mark = old.node().as<Mark>();
    return mark && tree.paths.contains(mark->layer.identity()) ? sources[0] : Tensor();
  };
  return rewrite(outputs, unmark, inputs);
}

}  // namespace

void expect_inputs(const std::vector<Tensor>& inputs, std::size_t count) {
  if (count == 0 ? !inputs.empty() : inputs.size() == count) return;
  fail<ShapeError>("it takes {} input(s), not {}", count == 0 ? "1 or more" : std::to_string(count), inputs.size());
}

std::vector<Tensor> tensors_of(const Outputs& outputs) { return collect(outputs, free_tensors); }
std::vector<Tensor> all_tensors_of(const Outputs& outputs) { return collect(outputs, all_tensors); }

Outputs with_tensors(const Outputs& outputs, const std::vector<Tensor>& tensors) {
  return rebuild(outputs, tensors, free_tensors,
                 [](const Distribution& old, const auto& from, const auto& to) { return replace(old, from, to); });
}

Outputs with_all_tensors_of(const Outputs& outputs, const std::vector<Tensor>& tensors) {
  return rebuild(outputs, tensors, all_tensors,
                 [](const Distribution& old, const auto&, const auto& to) { return with_all_tensors(old, to); });
}

std::string describe(const Outputs& outputs) {
  std::string text;
  for (const auto& [name, value] : outputs.items()) {
    if (outputs.items().size() > 1) text += fmt::format("{}{}: ", text.empty() ? "" : "; ", name);
    text += value.is_distribution() ? to_string(value.distribution()) : to_string(value.tensor().shape());
  }
  return text;
}

}  // namespace detail

using namespace detail;

const Parameter& LayerBase::weight(const std::string& name, const Shape& shape, const Initializer& initializer,
                                   DType dtype, Penalty penalty) {
  if (!weights_.contains(name))
    weights_.emplace(name, Parameter(shape, initializer, dtype, penalty)).first->second.freeze(is_frozen_);
  const Parameter& made = weights_.at(name);
  if (made.shape() != shape) {
    fail<ShapeError>("this input needs \"{}\" to have shape {}, but the layer was built with {}", name,
                     to_string(shape), to_string(made.shape()));
  }
  return made;
}

const Tensor& LayerBase::only(const std::vector<Tensor>& inputs, int least_rank) {
  expect_inputs(inputs, 1);
  if (inputs[0].rank() < least_rank) {
    fail<ShapeError>("the input has shape {}; it needs at least {}", to_string(inputs[0].shape()),
                     least_rank == 1 ? "one axis" : fmt::format("{} axes", least_rank));
  }
  return inputs[0];
}

Layer::Layer(std::shared_ptr<LayerBase> body) : impl_(std::move(body)) {
  if (!impl_) fail<ArgumentError>("a layer's body is a null pointer");
}

const std::string& Layer::name() const { return impl_->name(); }
const std::string& Layer::kind() const { return impl_->kind(); }
void Layer::on_freeze(bool frozen) { impl_->is_frozen_ = frozen; }

Outputs Layer::call(const std::vector<Tensor>& inputs) const {
  try {
    const Outputs outputs = impl_->call(inputs);
    const auto mark = std::make_shared<Mark>(*this, describe(outputs));
    std::vector<Tensor> tensors = without_inner_marks(*this, inputs, tensors_of(outputs));
    for (Tensor& tensor : tensors) {
      if (!tensor.node().values) tensor = make_node(mark, {tensor});
    }
    return with_tensors(outputs, tensors);
  } catch (const ShapeError& error) {
    fail<ShapeError>("layer {}{}: {}", kind(), name().empty() ? "" : fmt::format(" \"{}\"", name()), error.what());
  }
}

void Layer::track(Tracker& tracker) {
  tracker.label(kind());
  for (auto& [name, parameter] : impl_->weights_) tracker(name, parameter);
  impl_->track(tracker);
}

}  // namespace mixden
