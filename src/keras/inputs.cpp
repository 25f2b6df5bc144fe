#include "keras/inputs.hpp"

#include <algorithm>

#include "core/text.hpp"
#include "keras/settings.hpp"
#include "mixden/recurrent.hpp"

namespace mixden::detail::keras {
namespace {

using Kind = Value::Kind;

/// What a model declares about one of its inputs.
struct InputSpec {
  /// As Keras gives it: with the rows first, and null for an extent that is not fixed. All null if it was never built.
  Json shape;
  /// The type of mixden's input, which is float64 for integers.
  std::optional<DType> dtype{};
  bool is_integer = false;
};

InputSpec read_input(const Wiring& wiring, std::size_t index, Version version) {
  const Entry& entry = wiring.steps[wiring.inputs[index].port.step].entry;
  if (entry.config().empty()) return {wiring.implied_shape};
  return within(entry.label(), [&] {
    Settings layer(entry, version);
    const bool is_integer = layer.has_integer_dtype();
    InputSpec spec{layer[layer.spelling({"batch_shape", "batch_input_shape"})], is_integer ? float64 : layer.dtype(),
                   is_integer};
    layer.ignore({"trainable"});
    layer.expect_off({"sparse", "ragged", "optional"});
    layer.check_rest();
    return spec;
  });
}

bool holds(const Json& json, std::string_view class_name) {
  const auto in_part = [&](const Json& part) { return holds(part, class_name); };
  return has_class(json, class_name) || (json.is_structured() && std::any_of(json.begin(), json.end(), in_part));
}

bool holds_recurrent(const Step& step) { return holds(step.entry.json(), "LSTM") || holds(step.entry.json(), "GRU"); }

/// Whether an input reaches a recurrent layer by way of an Embedding, with its axis intact. That tells a sequence of
/// indices from a row of features. A wrong guess can only lead to a refusal.
bool is_embedded_as_steps(const Wiring& wiring, const Port& input) {
  enum Reach { apart, reached, embedded };
  std::vector<Reach> reach(wiring.steps.size(), apart);
  reach[input.step] = reached;
  for (const std::size_t number : wiring.order) {
    const Step& step = wiring.steps[number];
    Reach& own = reach[number];
    for (const Port& port : step.ports) own = std::max(own, reach[port.step]);
    if (own == reached && holds(step.entry.json(), "Embedding")) own = embedded;
    if (own == embedded && holds_recurrent(step)) return true;
    if (step.entry.is("Flatten") || step.entry.class_name().starts_with("Global")) own = apart;
  }
  return false;
}

bool is_sequence(const Wiring& wiring, const Port& input, const Json& shape) {
  if (shape.size() != 2 && shape.size() != 3) return false;
  if (shape[1].is_null()) return true;
  if (shape.size() == 3) return std::ranges::any_of(wiring.steps, holds_recurrent);
  return shape[1] != 1 && is_embedded_as_steps(wiring, input);
}

/// Adds an input of this shape, which is a sequence if `value` is one, and returns `value` with that input as its
/// tensor.
Value& add_input(Inputs& inputs, Value value, const Shape& shape, const SequenceOptions& options) {
  const bool has_steps = value.time == Time::steps;
  if (has_steps && shape.size() > 1) fail<DataError>("its input must be a sequence of numbers or vectors");
  inputs.tensors.push_back(has_steps ? SequenceInput(shape.empty() ? 1 : shape[0], options)
                                     : Input(shape, options.dtype, options.name));
  value.tensor = has_steps && shape.empty() ? select(inputs.tensors.back(), 0) : inputs.tensors.back();
  return inputs.values.emplace_back(std::move(value));
}

}  // namespace

Inputs make_inputs(const Wiring& wiring, const Context& context) {
  Inputs inputs;
  Json length;
  for (const Wiring::End& end : wiring.inputs) {
    const std::size_t index = inputs.values.size();
    const InputSpec spec = read_input(wiring, index, context.version);
    const Json& shape = spec.shape;
    within(fmt::format("input \"{}\"", printable(end.name)), [&] {
      if (!shape.is_array() || shape.empty()) fail<DataError>("it has no shape; build the model before saving it");
      const bool has_steps = is_sequence(wiring, end.port, shape);
      const Shape own = as_ints(Json(shape.begin() + (has_steps ? 2 : 1), shape.end()), "its shape");
      check_size(own);
      if (has_steps && length.is_null()) length = shape[1];
      if (has_steps && !shape[1].is_null() && shape[1] != length)
        fail<DataError>("its length differs from another input's, and all sequences must keep step");
      SequenceOptions options{.dtype = spec.dtype.value_or(float32), .name = end.name};
      if (context.paddings.contains(index)) options.padding = context.paddings.at(index);
      Value& value = add_input(inputs, {.tensor = {}, .time = has_steps ? Time::steps : Time::none}, own, options);
      // Padding is found before any rounding, so a padded input keeps its fractions for the Embedding to refuse.
      if (spec.is_integer && !options.padding) value = as_integers(value);
      if (spec.is_integer) value.kind = Kind::integers;
      if (has_steps) value.input = index;
    });
  }
  return inputs;
}

Inputs stand_ins(const Wiring& wiring, const Values& arguments, Version version) {
  Inputs inputs;
  for (const Value& outer : arguments) {
    const InputSpec spec = read_input(wiring, inputs.values.size(), version);
    if (outer.is_constant()) fail<DataError>("a constant as the input of a model is not supported");
    if (spec.shape.is_array() && std::ssize(spec.shape) != outer.keras_rank())
      fail<DataError>("it takes an input with {} axes, but is given {}", spec.shape.size(), outer.keras_rank());
    Value& value = add_input(inputs, outer, outer.tensor.shape(), {.dtype = spec.dtype.value_or(outer.tensor.dtype())});
    // A window mask's tensor belongs to the outer model. `follow_window_mask` refuses a call that has one.
    value.present.reset();
    if (spec.is_integer) {
      value = as_integers(value);
    } else if (spec.dtype) {
      value.kind = Kind::numbers;
    }
  }
  return inputs;
}

}  // namespace mixden::detail::keras
