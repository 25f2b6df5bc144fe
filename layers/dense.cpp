#include "layers/dense.hpp"

#include "core/shapes.hpp"

namespace mixden {
namespace detail {

DenseImpl::DenseImpl(std::string kind, int units, Activation activation, DenseOptions options)
    : LayerBase(std::move(kind), options.name),
      units_(units),
      activation_(std::move(activation)),
      options_(std::move(options)) {
  require(units > 0, "units", units, "positive");
}

Tensor DenseImpl::apply(const Tensor& x, const Shape& input_axes) {
  const Parameter& kernel =
      weight("kernel", join(input_axes, {units_}), options_.kernel_initializer, x.dtype(), options_.kernel_penalty);
  Tensor y = matmul(cast(x, kernel.dtype()), reshape(kernel, {-1, units_}));
  if (options_.use_bias) y = y + weight("bias", {units_}, options_.bias_initializer, y.dtype(), options_.bias_penalty);
  return activation_ ? activation_(y) : y;
}

}  // namespace detail

Dense::Dense(int units, Activation activation, DenseOptions options)
    : TensorLayer(std::make_shared<detail::DenseImpl>("dense", units, std::move(activation), std::move(options))) {}

}  // namespace mixden
