#include "keras/masks.hpp"

#include <algorithm>
#include <cmath>

#include "keras/converters.hpp"

namespace mixden::detail::keras {
namespace {

using Kind = Value::Kind;

/// The mask that keeps a step if any of the values' masks does. A `Mask` can express that only if they are all equal,
/// and is otherwise left empty.
Mask either(const Values& values) {
  const bool same = std::ranges::all_of(values, [&](const Value& value) { return value.mask == values[0].mask; });
  return same ? values[0].mask : Mask();
}

Value mask_in(const Call& call, const Json& argument) {
  Value value = call.any_value(argument);
  if (value.time != Time::steps || (value.kind != Kind::mask && value.kind != Kind::mask_of_all_steps))
    fail<DataError>("a mask is supported only where it marks the padding of an input");
  return value;
}

Value union_of(const Values& masks) {
  Values keeping;
  std::ranges::copy_if(masks, std::back_inserter(keeping), [](const Value& mask) { return mask.kind == Kind::mask; });
  if (keeping.empty()) return masks[0];
  return {std::ranges::max(masks, {}, &Value::keras_rank).tensor, Time::steps, Kind::mask, either(keeping)};
}

}  // namespace

Mask mask_padding(Call& call, const Value& x, double padding) {
  if (!x.input) fail<DataError>("it is supported only directly after a sequence Input");
  // To Keras, NaN differs from every value, and so masks nothing.
  if (std::isnan(padding)) return {};
  const double known = call.context().paddings.emplace(*x.input, padding).first->second;
  if (known != padding) fail<DataError>("it masks {} in an input that is also masked at {}", padding, known);
  return {*x.input};
}

Mask merged_mask(const Call& call, const Values& inputs) {
  if (call.is_keras3()) return either(inputs);
  Mask all;
  for (const Value& input : inputs) all.insert(input.mask.begin(), input.mask.end());
  return all;
}

void note_mask_user(const Call& call, const Mask& mask) {
  call.context().mask_users.emplace_back(call.entry().label(), mask);
}

void check_mask_users(const Context& context) {
  for (const auto& [label, mask] : context.mask_users) {
    if (mask.size() == context.paddings.size()) continue;
    fail<DataError>("{}: it does not get the mask of every masked input, and a mask for one branch is not supported",
                    label);
  }
}

void note_mask_ignorer(const Call& call, const Value& x) {
  if (!x.mask.empty()) fail<DataError>("it ignores the mask of its input, so the padded steps would reach its result");
  note_mask_user(call, {});
}

Tensor differs(const Tensor& x, double masked) { return 1.0 - equal(x, masked); }

void follow_window_mask(const Call& call, Values& results) {
  static const std::set<std::string> passing{"Activation",    "BatchNormalization", "Dense",     "Dropout", "ELU",
                                             "GaussianNoise", "LayerNormalization", "LeakyReLU", "PReLU",   "ReLU"};
  static const std::set<std::string> ending{"AveragePooling1D",   "Conv1D",      "Flatten", "GlobalAveragePooling1D",
                                            "GlobalMaxPooling1D", "MaxPooling1D"};
  const std::string& kind = call.entry().class_name();
  if (kind == "Embedding") return;
  const auto has_mask = [](const Value& value) { return value.present || value.kind == Kind::window_mask; };
  const Values& inputs = call.tensors();
  const auto masked = std::ranges::find_if(inputs, has_mask);
  if (masked == inputs.end()) {
    if (std::ranges::any_of(results, has_mask))
      fail<DataError>("its result has the mask of an Embedding with mask_zero, which is supported only within it");
    return;
  }
  // Keras 3 has operations with the names of these layers. There, reshaping to the same shape can keep the mask.
  const bool is_layer = call.has("trainable");
  const bool reshapes = kind == "Reshape" && results[0].tensor.shape() != masked->tensor.shape();
  if (!is_layer || (!passing.contains(kind) && !ending.contains(kind) && !reshapes))
    fail<DataError>("its input has the mask of an Embedding with mask_zero, which is not supported here");
  results[0].present = passing.contains(kind) ? masked->present : std::nullopt;
}

/// Keras 3 writes out how each mask is computed. Each value here stands for the steps at which any of its elements
/// holds.
Value mask_operation(const std::string& name, Call& call) {
  if (name == "notequal") {
    const Value x = call.input_or_integers();
    const Value padding = call.operand({"x2", "y"});
    if (!padding.is_constant() || padding.tensor.size() != 1) fail<DataError>("a mask must compare with one number");
    if (x.time != Time::steps) return {differs(x.tensor, padding.tensor.item()), x.time, Kind::window_mask};
    return {x.tensor, Time::steps, Kind::mask, mask_padding(call, x, padding.tensor.item())};
  }
  if (name == "oneslike" || name == "zeroslike") {
    const Value x = call.any_value(call.argument({"x"}));
    call.ignore({"dtype"});
    return {x.tensor, x.time, name == "oneslike" ? Kind::mask : Kind::mask_of_all_steps};
  }
  if (name == "logicalor")
    return union_of({mask_in(call, call.argument({"x1"})), mask_in(call, call.argument({"x2"}))});
  if (name == "concatenate") {
    Values masks;
    for (const Json* leaf : leaves_of(call.argument({"xs"}))) masks.push_back(mask_in(call, *leaf));
    call.axis(masks[0]);
    return union_of(masks);
  }
  if (name != "any" && name != "reduceany" && name != "expanddims" && name != "broadcastto")
    fail<DataError>("it is not supported as part of a mask");
  Value mask = mask_in(call, call.argument({"x"}));
  if (name == "broadcastto") {
    call.ignore({"shape"});
  } else if (name == "expanddims") {
    mask.tensor = expand_dims(mask.tensor, call.axis(mask, std::nullopt, 1));
  } else if (const int axis = call.axis(mask); !call.flag("keepdims", false)) {
    mask.tensor = select(mask.tensor, 0, axis);
  }
  return mask;
}

}  // namespace mixden::detail::keras
