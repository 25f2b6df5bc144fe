#include "layers/conditioner.hpp"

#include "core/fail.hpp"
#include "layers/head.hpp"
#include "mixden/operations.hpp"

namespace mixden::detail {

ConditionerBase::ConditionerBase(std::string kind, std::string name, std::vector<int> hidden)
    : LayerBase(std::move(kind), std::move(name)), hidden_(std::move(hidden)) {
  for (const int units : hidden_) require(units > 0, "the width of a hidden layer", units, "positive");
}

const Tensor& ConditionerBase::features_of(const std::vector<Tensor>& inputs) {
  const Tensor& features = only(inputs);
  if (features.rank() != 1) fail<ShapeError>("it takes a vector, not the shape {}", to_string(features.shape()));
  return features;
}

Tensor ConditionerBase::outputs_of(const std::string& name, const Tensor& features, const Tensor& known,
                                   const std::vector<double>& start) {
  const DType dtype = features.dtype();
  const auto product = [&](const std::string& kernel, const Tensor& x, int units, const Initializer& initializer) {
    return matmul(x, weight(fmt::format("{}_{}", name, kernel), {x.size(), units}, initializer, dtype));
  };
  const auto bias = [&](const std::string& own, int units, const Initializer& initializer) {
    return weight(fmt::format("{}_{}", name, own), {units}, initializer, dtype);
  };
  // Small last weights leave the outputs near their start.
  const Initializer small = initializers::normal(0.02);
  const int width = static_cast<int>(start.size());
  Tensor direct = product("features", features, width, small) + bias("bias", width, fixed_initializer(start));
  if (!known.defined()) return direct;

  Tensor x = cast(known, dtype);
  for (std::size_t k = 0; k < hidden_.size(); ++k) {
    const int units = hidden_[k];
    Tensor offset = bias(fmt::format("bias_{}", k), units, initializers::zeros());
    if (k == 0) offset = product("features_0", features, units, initializers::lecun_normal()) + offset;
    x = silu(product(fmt::format("kernel_{}", k), x, units, initializers::he_normal()) + offset);
  }
  return product("kernel", x, width, small) + direct;
}

}  // namespace mixden::detail
