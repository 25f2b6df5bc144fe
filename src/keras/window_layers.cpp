// Convolution and pooling, over a window within a row or along a sequence.
#include "core/shapes.hpp"
#include "graph/recurrence.hpp"
#include "keras/activations.hpp"
#include "keras/converters.hpp"
#include "keras/masks.hpp"

namespace mixden::detail::keras {
namespace {

/// A size, stride or dilation, which Keras lists for each axis.
int extent(Call& call, const std::string& key) {
  const Json& given = call[key];
  const int value = as_int(given.is_array() && given.size() == 1 ? given[0] : given, key);
  if (value < 1) call.refuse(key);
  return value;
}

Padding padding_of(Call& call) {
  const Json& name = call["padding"];
  if (name == "causal" && call.entry().is("Conv1D")) return Padding::causal;
  if (name != "valid" && name != "same") call.refuse("padding");
  return name == "same" ? Padding::same : Padding::valid;
}

Pooling pooling_of(const Call& call) {
  return call.entry().class_name().find("Max") == std::string::npos ? Pooling::mean : Pooling::max;
}

/// Checks that `x` has steps and channels, and tells whether the channels come first.
bool has_channels_first(Call& call, const Value& x) {
  if (x.keras_rank() != 3) fail<DataError>("its input has {} axes, not 3", x.keras_rank());
  const Json& format = call["data_format"];
  if (format.is_null() || format == "channels_last") return false;
  if (format != "channels_first" || x.time == Time::steps) call.refuse("data_format");
  return true;
}

Value transposed_if(bool condition, const Value& x) { return condition ? x.with(move_axis(x.tensor, 0, 1)) : x; }

/// Bounds the memory of a layer, which lists the steps of every window. The file's size does not bound those.
void check_windows(const Value& x, int size, int stride) { check_size({(x.tensor.shape()[0] - 1) / stride + 1, size}); }

/// The maximum or mean of a sequence so far. The state has the maximum or sum, and then the number of steps.
Tensor running(Pooling pooling, const Tensor& x) {
  const Tensor state = make_state(x.dtype(), {x.size() + 1});
  const Tensor before = slice(state, 0, x.size());
  const Tensor count = slice(state, x.size(), x.size() + 1);
  const Tensor total = pooling == Pooling::max ? where(count, maximum(before, x), x) : before + x;
  return carry(pooling == Pooling::max ? total : total / (count + 1.0), state, concatenate({total, count + 1.0}));
}

}  // namespace

Value convolution(Call& call) {
  const Value given = call.input();
  const bool is_turned = has_channels_first(call, given);
  const Value x = transposed_if(is_turned, given);
  const int filters = call.integer("filters");
  const int size = extent(call, "kernel_size");
  const Conv1DOptions options{.name = call.name(),
                              .stride = extent(call, "strides"),
                              .dilation = extent(call, "dilation_rate"),
                              .padding = padding_of(call),
                              .kernel_penalty = call.penalty("kernel_regularizer"),
                              .bias_penalty = call.penalty("bias_regularizer"),
                              .use_bias = call.flag("use_bias", true)};
  const Activation function = read_activation(call, "activation");
  if (call.number("groups", 1) != 1) call.refuse("groups");
  // A .keras file holds the kernel with LoRA's update merged in.
  call.ignore({"lora_rank", "lora_alpha"});
  if (x.time == Time::steps) {
    if (options.stride != 1) fail<DataError>("along a sequence, strides must be 1, not {}", options.stride);
    if (size > 1 && options.padding != Padding::causal)
      fail<DataError>("along a sequence, padding must be \"causal\", since nothing can look ahead");
    if (size > 1) note_mask_ignorer(call, x);
    check_size({size, options.dilation, x.width()});
  } else {
    check_windows(x, size, options.stride);
  }
  std::vector<Shape> shapes{{size, x.width(), filters}};
  if (options.use_bias) shapes.push_back({filters});
  const std::vector<Array>& arrays = call.weights(shapes);
  const Value result = call.apply(x, [&] {
    return filled(Conv1D(filters, size, is_turned ? Activation(linear) : function, options), x, {"kernel", "bias"},
                  arrays);
  });
  // A softmax acts on Keras's last axis, whichever that is.
  return x.with(is_turned ? function(move_axis(result.tensor, 0, 1)) : result.tensor);
}

Value pooling(Call& call) {
  const Value given = call.input();
  if (given.time == Time::steps) fail<DataError>("it is supported only on a window of fixed length, not in a sequence");
  const bool is_turned = has_channels_first(call, given);
  const Value x = transposed_if(is_turned, given);
  const int size = extent(call, "pool_size");
  const Pool1DOptions options{.name = call.name(), .stride = extent(call, "strides"), .padding = padding_of(call)};
  check_windows(x, size, options.stride);
  return transposed_if(is_turned, call.apply(x, [&] { return Pool1D(pooling_of(call), size, options); }));
}

Value global_pooling(Call& call) {
  const Pooling kind = pooling_of(call);
  // Of the two, only the mean heeds a mask.
  const Value x = kind == Pooling::mean ? call.with_given_mask(call.input()) : call.input();
  const bool is_turned = has_channels_first(call, x);
  Value result = transposed_if(is_turned, x.with(x.tensor));
  if (x.time == Time::steps) {
    kind == Pooling::mean ? note_mask_user(call, x.mask) : note_mask_ignorer(call, x);
    result = {running(kind, x.tensor), Time::last};
  } else if (kind == Pooling::mean && x.present) {
    if (is_turned) call.refuse("data_format");
    result.tensor = GlobalPool(kind).call({x.tensor, *x.present}).tensor();
  } else {
    result.tensor = kind == Pooling::max ? max(result.tensor, 0) : mean(result.tensor, 0);
  }
  if (call.flag("keepdims", false)) result.tensor = expand_dims(result.tensor, is_turned ? 1 : 0);
  return call.named(result);
}

}  // namespace mixden::detail::keras
