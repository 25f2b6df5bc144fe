#include <cmath>

#include "layers/layer.hpp"

namespace mixden {
namespace {

class LayerNormImpl final : public LayerBase {
 public:
  LayerNormImpl(double epsilon, std::string own_name)
      : LayerBase("layer_norm", std::move(own_name)), epsilon_(epsilon) {
    detail::require(epsilon > 0 && std::isfinite(epsilon), "epsilon", epsilon, "positive and finite");
  }

  Outputs call(const std::vector<Tensor>& inputs) override {
    const Shape last{only(inputs, 1).shape().back()};
    const Parameter& gamma = weight("gamma", last, initializers::ones(), inputs[0].dtype());
    const Parameter& beta = weight("beta", last, initializers::zeros(), inputs[0].dtype());
    const Tensor x = cast(inputs[0], gamma.dtype());
    const Tensor centred = x - expand_dims(mean(x), -1);
    return centred * expand_dims(1.0 / sqrt(mean(square(centred)) + epsilon_), -1) * gamma + beta;
  }

 private:
  double epsilon_;
};

}  // namespace

LayerNorm::LayerNorm(double epsilon, std::string name)
    : TensorLayer(std::make_shared<LayerNormImpl>(epsilon, std::move(name))) {}

}  // namespace mixden
