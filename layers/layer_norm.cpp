#include <cmath>

#include "layers/dense.hpp"

namespace mixden {
namespace {

class LayerNormImpl final : public detail::LayerImpl {
 public:
  LayerNormImpl(double epsilon, std::string own_name)
      : LayerImpl("layer_norm", std::move(own_name)), epsilon_(epsilon) {
    detail::require(epsilon > 0 && std::isfinite(epsilon), "epsilon", epsilon, "positive and finite");
  }

  Outputs call(const std::vector<Tensor>& inputs) override {
    const int width = detail::input_width(inputs, gamma_.defined() ? gamma_.size() : 0);
    if (!gamma_.defined()) {
      gamma_ = Parameter({width}, initializers::ones(), inputs[0].dtype());
      beta_ = Parameter({width}, initializers::zeros(), inputs[0].dtype());
      gamma_.freeze(frozen);
      beta_.freeze(frozen);
    }
    const Tensor x = cast(inputs[0], gamma_.dtype());
    const Tensor centred = x - expand_dims(mean(x), -1);
    return centred * expand_dims(1.0 / sqrt(mean(square(centred)) + epsilon_), -1) * gamma_ + beta_;
  }

  void track(Tracker& tracker) override {
    tracker("gamma", gamma_);
    tracker("beta", beta_);
  }

 private:
  double epsilon_;
  Parameter gamma_;
  Parameter beta_;
};

}  // namespace

LayerNorm::LayerNorm(double epsilon, std::string name)
    : TensorLayer(std::make_shared<LayerNormImpl>(epsilon, std::move(name))) {}

}  // namespace mixden
