#include "layers/layer.hpp"

#include "distributions/structure.hpp"
#include "graph/node.hpp"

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

const std::string& Layer::name() const { return impl_->name; }
const std::string& Layer::kind() const { return impl_->kind; }
void Layer::on_freeze(bool frozen) { impl_->frozen = frozen; }

Outputs Layer::call(const std::vector<Tensor>& inputs) const {
  try {
    const Outputs outputs = impl_->call(inputs);
    // The marks let a model find its layers from its outputs.
    const Attributes mark{.name = describe(outputs), .layer = std::make_shared<Layer>(*this)};
    std::vector<Tensor> tensors = tensors_of(outputs);
    for (Tensor& tensor : tensors) {
      if (tensor.node().op != Op::constant) tensor = make_node(Op::call, {tensor}, mark);
    }
    return with_tensors(outputs, tensors);
  } catch (const ShapeError& error) {
    fail<ShapeError>("layer {}{}: {}", kind(), name().empty() ? "" : fmt::format(" \"{}\"", name()), error.what());
  }
}

void Layer::track(Tracker& tracker) {
  tracker.label(kind());
  impl_->track(tracker);
}

}  // namespace mixden
