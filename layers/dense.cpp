#include "layers/dense.hpp"

namespace mixden {
namespace detail {

int input_width(const std::vector<Tensor>& inputs, int known) {
  expect_inputs(inputs, 1);
  const Shape& shape = inputs[0].shape();
  if (shape.empty()) fail<ShapeError>("the input has shape []; it needs at least one axis");
  if (known != 0 && shape.back() != known)
    fail<ShapeError>("the input has shape {}, but the layer was built for {} values", to_string(shape), known);
  return shape.back();
}

DenseImpl::DenseImpl(std::string kind_name, int units, Activation activation, DenseOptions options)
    : LayerImpl(std::move(kind_name), options.name),
      units_(units),
      activation_(std::move(activation)),
      options_(std::move(options)) {
  require(units > 0, "units", units, "positive");
}

Outputs DenseImpl::call(const std::vector<Tensor>& inputs) {
  const int width = input_width(inputs, kernel_.defined() ? kernel_.shape()[0] : 0);
  if (!kernel_.defined()) {
    kernel_ = Parameter({width, units_}, options_.kernel_initializer, inputs[0].dtype(), options_.kernel_penalty);
    kernel_.freeze(frozen);
    if (options_.use_bias) {
      bias_ = Parameter({units_}, options_.bias_initializer, inputs[0].dtype(), options_.bias_penalty);
      bias_.freeze(frozen);
    }
  }
  Tensor y = matmul(cast(inputs[0], kernel_.dtype()), kernel_);
  if (bias_.defined()) y = y + bias_;
  return activation_ ? activation_(y) : y;
}

void DenseImpl::track(Tracker& tracker) {
  tracker("kernel", kernel_);
  tracker("bias", bias_);
}

}  // namespace detail

Dense::Dense(int units, Activation activation, DenseOptions options)
    : TensorLayer(std::make_shared<detail::DenseImpl>("dense", units, std::move(activation), std::move(options))) {}

}  // namespace mixden
