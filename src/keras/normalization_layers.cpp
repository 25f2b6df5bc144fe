// The layers that shift and scale.
#include <algorithm>
#include <cmath>

#include "keras/converters.hpp"

namespace mixden::detail::keras {
namespace {

/// Keras 2 passes no mask through its preprocessing layers.
Value preprocessed(const Call& call, Value result) {
  if (!call.is_keras3()) result.mask.clear();
  return result;
}

/// A vector's shape, such that it broadcasts along an axis that counts from the end.
Shape along(int axis, int extent) {
  Shape shape(-axis, 1);
  shape[0] = extent;
  return shape;
}

int extent_of(const Value& x, int axis) { return x.tensor.shape()[x.tensor.rank() + axis]; }

void check_variances(const std::vector<double>& variances, double epsilon) {
  if (!std::ranges::all_of(variances, [=](double variance) { return variance + epsilon >= 0; }))
    fail<DataError>("it has a variance that is negative");
}

/// gamma and beta, which are 1 and 0 where they are switched off, and then `more` arrays of the same shape.
std::vector<Array> affine_weights(Call& call, int extent, std::size_t more) {
  const bool scale = call.flag("scale", true);
  const bool center = call.flag("center", true);
  const std::size_t count = more + (scale ? 1 : 0) + (center ? 1 : 0);
  std::vector<Array> arrays = count == 0 ? std::vector<Array>() : call.weights(std::vector(count, Shape{extent}));
  if (!scale) arrays.insert(arrays.begin(), {{extent}, std::vector(extent, 1.0)});
  if (!center) arrays.insert(arrays.begin() + 1, {{extent}, std::vector(extent, 0.0)});
  return arrays;
}

}  // namespace

Value batch_normalization(Call& call) {
  const Value x = call.input();
  const int axis = call.axis(x, -1);
  const double epsilon = call.number("epsilon", 1e-3);
  call.expect_off({"renorm"});
  // These act only while the statistics, gamma and beta are learnt, and here all are constants.
  call.ignore({"momentum", "renorm_momentum", "synchronized", "mask", "gamma_regularizer", "beta_regularizer",
               "gamma_constraint", "beta_constraint"});
  const std::vector<Array> arrays = affine_weights(call, extent_of(x, axis), 2);
  check_variances(arrays[3].values, epsilon);
  const auto constant = [&](int k) { return Tensor::shared(along(axis, extent_of(x, axis)), arrays[k].values); };
  const Tensor factor = constant(0) / sqrt(constant(3) + epsilon);
  return call.named({.tensor = (x.tensor - constant(2)) * factor + constant(1), .time = x.time, .mask = x.mask});
}

Value layer_normalization(Call& call) {
  const Value x = call.input();
  if (call.axis(x, -1) != -1) call.refuse("axis");
  const double epsilon = call.number("epsilon", 1e-3);
  call.expect_off({"rms_scaling"});
  const std::vector<Array> arrays = affine_weights(call, x.width(), 0);
  return call.apply(x, [&] {
    Layer layer = filled(LayerNorm(epsilon, call.name()), x, {"gamma", "beta"}, arrays);
    if (!call.flag("scale", true)) layer.parameter("gamma").freeze();
    if (!call.flag("center", true)) layer.parameter("beta").freeze();
    return layer;
  });
}

Value normalization(Call& call) {
  const Value x = call.input();
  const bool is_scalar = call.has("axis") && call["axis"].empty();
  if (x.width() == 0 || (!is_scalar && call.axis(x, -1) != -1)) call.refuse("axis");
  const bool invert = call.flag("invert", false);
  const Json& mean = call["mean"];
  const Json& variance = call["variance"];
  Scaling scaling;
  if (mean.is_null()) {
    const Shape shape = is_scalar ? Shape() : Shape{x.width()};
    const std::vector<Array>& arrays = call.weights({shape, shape, {}});
    scaling = {arrays[0].values, arrays[1].values};
  } else {
    scaling = {read_constant(mean, "its mean").values(), read_constant(variance, "its variance").values()};
  }
  for (std::vector<double>* values : {&scaling.mean, &scaling.stddev}) {
    if (values->size() == 1) *values = std::vector(x.width(), values->front());
    if (std::ssize(*values) != x.width())
      fail<DataError>("it has {} statistics for {} values", values->size(), x.width());
    // Keras rounds them. A constant column is divided by 1e-7, which would magnify any difference.
    for (double& value : *values) value = x.tensor.dtype() == float32 ? static_cast<float>(value) : value;
  }
  check_variances(scaling.stddev, 0);
  constexpr double keras_epsilon = 1e-7;
  for (double& value : scaling.stddev) value = std::max(std::sqrt(value), keras_epsilon);
  if (!invert)
    return preprocessed(call, call.apply(x, [&] { return Standardize(scaling, x.tensor.dtype(), call.name()); }));
  const Tensor restored =
      x.tensor * Tensor::shared({x.width()}, scaling.stddev) + Tensor::shared({x.width()}, scaling.mean);
  return preprocessed(call, call.named({.tensor = restored, .time = x.time, .mask = x.mask}));
}

Value rescaling(Call& call) {
  const Value x = call.input();
  const std::vector<Tensor> parts =
      broadcastable({x, {read_constant(call["scale"], "its scale")}, {read_constant(call["offset"], "its offset")}});
  return preprocessed(call, call.named({.tensor = parts[0] * parts[1] + parts[2], .time = x.time, .mask = x.mask}));
}

}  // namespace mixden::detail::keras
