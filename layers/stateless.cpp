// The layers that are only a function of their inputs.
#include "layers/layer.hpp"

namespace mixden {
namespace {

template <class Result>
class FunctionImpl final : public LayerBase {
 public:
  FunctionImpl(std::string kind_name, std::string own_name, TensorFunction<Result> function)
      : LayerBase(std::move(kind_name), std::move(own_name)), function_(std::move(function)) {}

  Outputs call(const std::vector<Tensor>& inputs) override {
    detail::expect_inputs(inputs, function_.arity());
    return function_(inputs);
  }

 private:
  TensorFunction<Result> function_;
};

std::shared_ptr<LayerBase> layer_of(std::string kind, std::string name, TensorFunction<Tensor> function) {
  return std::make_shared<FunctionImpl<Tensor>>(std::move(kind), std::move(name), std::move(function));
}

TensorFunction<Tensor> dropout(double rate) {
  detail::require(rate >= 0 && rate < 1, "the dropout rate", rate, "at least 0 and below 1");
  return [rate](const Tensor& x) {
    if (rate == 0 || !x.is_traced()) return x;
    return when_training(where(random_uniform(x.shape(), x.dtype()) < rate, 0.0, x * (1 / (1 - rate))), x);
  };
}

}  // namespace

Reshape::Reshape(Shape shape, std::string name)
    : TensorLayer(layer_of("reshape", std::move(name),
                           [target = std::move(shape)](const Tensor& x) { return reshape(x, target); })) {}

Concatenate::Concatenate(int axis, std::string name)
    : TensorLayer(layer_of("concatenate", std::move(name),
                           [axis](const std::vector<Tensor>& parts) { return concatenate(parts, axis); })) {}

Dropout::Dropout(double rate, std::string name) : TensorLayer(layer_of("dropout", std::move(name), dropout(rate))) {}

Lambda::Lambda(TensorFunction<Tensor> function, std::string name)
    : TensorLayer(layer_of("lambda", std::move(name), std::move(function))) {}

DistributionLayer::DistributionLayer(TensorFunction<Distribution> function, std::string name)
    : Layer(std::make_shared<FunctionImpl<Distribution>>("distribution", std::move(name), std::move(function))) {}

}  // namespace mixden
