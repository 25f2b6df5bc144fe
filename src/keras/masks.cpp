#include "keras/masks.hpp"

#include <algorithm>
#include <cmath>

#include "keras/converters.hpp"

namespace mixden::detail::keras {
namespace {

using Kind = Value::Kind;

/// Keeps a step that any of them keeps. Unless they are equal, a `Mask` cannot say that, and is left empty.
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

/// Keras 3 writes out how each mask is computed. Each value here stands for the steps at which any of its elements
/// holds.
Value mask_operation(const std::string& name, Call& call) {
  if (name == "notequal") {
    const Value x = call.input();
    const Value padding = call.operand({"x2", "y"});
    if (!padding.is_constant() || padding.tensor.size() != 1) fail<DataError>("a mask must compare with one number");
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
