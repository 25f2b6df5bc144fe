// The layers without weights.
#include <algorithm>

#include "core/shapes.hpp"
#include "keras/activations.hpp"
#include "keras/converters.hpp"
#include "keras/masks.hpp"

namespace mixden::detail::keras {
namespace {

/// The result of a layer that passes its input's mask on.
Value mapped(Call& call, const Value& x, const Tensor& result) {
  return call.named({.tensor = result, .time = x.time, .mask = x.mask});
}

Value merged(Call& call, const Values& inputs, const Tensor& result) {
  return call.named({.tensor = result, .time = common_time(inputs), .mask = merged_mask(call, inputs)});
}

}  // namespace

Value activation(Call& call) {
  const Value x = call.input();
  if (const auto function = activation_of_layer(call)) return mapped(call, x, (*function)(x.tensor));
  // Keras would lay the mask's axes over the last axes of the input.
  if (!x.mask.empty()) fail<DataError>("a Softmax of a masked sequence is not supported");
  const int axis = call.axis(x, -1);
  return mapped(call, x, move_axis(softmax(move_axis(x.tensor, axis, -1)), -1, axis));
}

Value dropout(Call& call) {
  Value x = call.input();
  const double rate = call.number("rate", 0);
  call.ignore({"seed"});
  x.input.reset();
  return call.is_inference() ? x : call.apply(x, [&] { return Dropout(rate, call.name()); });
}

Value gaussian_noise(Call& call) {
  const Value x = call.input();
  const Tensor noise = call.number("stddev", 0) * random_normal(x.tensor.shape(), x.tensor.dtype());
  call.ignore({"seed"});
  return mapped(call, x, call.is_inference() ? x.tensor : when_training(x.tensor + noise, x.tensor));
}

Value identity(Call& call) {
  const Value x = call.input();
  return call.named({.tensor = x.tensor, .time = x.time, .mask = call.is_keras3() ? x.mask : Mask()});
}

Value reshaping(Call& call) {
  const Value x = call.input_or_integers();
  Shape shape = call.entry().is("Reshape") ? as_ints(call["target_shape"], "target_shape") : Shape{-1};
  if (call["data_format"] == "channels_first" && x.tensor.rank() > 1) call.refuse("data_format");
  if (x.time == Time::steps) {
    // The first extent can only be the number of steps if the others hold exactly one step.
    if (shape.size() < 2 || std::count(shape.begin() + 1, shape.end(), -1) > 0 ||
        size_of({shape.begin() + 1, shape.end()}) != x.tensor.size())
      fail<DataError>("it would reshape the axis of time, which is not supported");
    shape.erase(shape.begin());
  }
  return call.named(x.with(reshape(x.tensor, shape)));
}

Value permutation(Call& call) {
  const Value x = call.input_or_integers();
  const std::vector<int> dims = as_ints(call["dims"], "dims");
  if (!std::ranges::is_permutation(dims, iota(x.keras_rank() - 1, 1))) call.refuse("dims");
  if (x.time == Time::steps && dims[0] != 1) fail<DataError>("it would move the axis of time");
  // Each axis in turn goes to the end, so those still to go keep their order at the front.
  std::vector<int> waiting = iota(x.tensor.rank(), x.hidden_axes());
  Tensor result = x.tensor;
  for (const int axis : take_last(dims, x.tensor.rank())) {
    result = move_axis(result, static_cast<int>(std::ranges::find(waiting, axis) - waiting.begin()), -1);
    std::erase(waiting, axis);
  }
  return call.named(x.with(result));
}

Value concatenation(Call& call) {
  const Values inputs = call.operands({"inputs"});
  return merged(call, inputs, concatenated(call, inputs, -1));
}

Value merge(Call& call) {
  const Values inputs = call.operands({"inputs"});
  // Unlike NumPy, these layers add missing axes after that of the rows.
  Values widened = inputs;
  const int rank = std::ranges::max(inputs, {}, &Value::keras_rank).keras_rank();
  for (Value& value : widened) {
    if (value.time == Time::steps && value.keras_rank() < rank) fail<DataError>("it would move the axis of time");
    while (value.keras_rank() < rank && value.keras_rank() > 0)
      value.tensor = expand_dims(value.tensor, value.is_constant() ? 1 : 0);
  }
  const std::vector<Tensor> parts = broadcastable(widened);
  const std::string& kind = call.entry().class_name();
  if (kind == "Subtract" && parts.size() != 2) fail<DataError>("it has {} inputs, not 2", parts.size());
  Tensor result = parts[0];
  for (const Tensor& part : std::span(parts).subspan(1)) {
    result = kind == "Subtract"   ? result - part
             : kind == "Multiply" ? result * part
             : kind == "Maximum"  ? maximum(result, part)
             : kind == "Minimum"  ? minimum(result, part)
                                  : result + part;
  }
  return merged(call, inputs, kind == "Average" ? result / static_cast<double>(parts.size()) : result);
}

}  // namespace mixden::detail::keras
