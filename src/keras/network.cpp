#include "keras/network.hpp"

#include <algorithm>

#include "core/text.hpp"
#include "keras/converters.hpp"
#include "keras/inputs.hpp"
#include "mixden/model.hpp"

namespace mixden::detail::keras {
namespace {

/// Models that call each other twice over, level after level, would otherwise make a small file take for ever.
void count_steps(Context& context, std::size_t steps) {
  constexpr std::size_t most = 20000;
  context.steps += steps;
  if (context.steps > most) fail<DataError>("the model calls layers more than {} times", most);
}

/// Keras matches a dict of arguments to a model's inputs by name, and we by position.
void check_keys(const Json& argument, const Wiring& wiring) {
  if (!argument.is_object() || port_number(argument)) return;
  auto input = wiring.inputs.begin();
  for (const auto& [key, value] : argument.items()) {
    if (input == wiring.inputs.end() || (input++)->name != key)
      fail<DataError>("its argument has the key \"{}\", which is not that of the input in its place", printable(key));
  }
}

bool are_alike(const Value& a, const Value& b) {
  return a.tensor.shape() == b.tensor.shape() && a.time == b.time && a.kind == b.kind && a.mask == b.mask &&
         a.input == b.input;
}

const Context::Nested& build_nested(Call& call, const Wiring& wiring, const Values& arguments) {
  Context& context = call.context();
  const auto [first, end] = context.models.equal_range(&call.entry().json());
  for (auto each = first; each != end; ++each) {
    const Context::Nested& known = each->second;
    if (known.is_inference != call.is_inference() || !std::ranges::equal(known.inputs, arguments, are_alike)) continue;
    count_steps(context, known.steps);
    return known;
  }
  // Two layers of a model cannot have one name, so a second form of this one goes without.
  const std::string name = first == end ? call.name() : "";
  const Inputs inputs = stand_ins(wiring, arguments, context.version);
  const std::size_t steps_before = context.steps;
  const Values outputs = run_steps(wiring, inputs.values, call.is_inference(), context);
  const Model model(inputs.tensors, named_outputs(wiring, outputs), {.name = name});
  const Context::Nested nested{arguments, call.is_inference(), model, outputs, context.steps - steps_before};
  return context.models.emplace(&call.entry().json(), nested)->second;
}

}  // namespace

bool read_model_settings(Settings& model) {
  model.ignore({"layers", "input_layers", "output_layers", "build_input_shape"});
  model.dtype();
  return !model.flag("trainable", true);
}

Values run_steps(const Wiring& wiring, const Values& inputs, bool is_inference, Context& context) {
  count_steps(context, wiring.order.size());
  std::vector<Values> results(wiring.steps.size());
  for (std::size_t k = 0; k < inputs.size(); ++k) results[wiring.inputs[k].port.step] = {inputs[k]};
  const auto at = [&](const Port& port) {
    if (port.output >= results[port.step].size())
      fail<DataError>("{} does not give the output that is asked of it", wiring.steps[port.step].entry.label());
    return results[port.step][port.output];
  };
  for (const std::size_t number : wiring.order) {
    const Step& step = wiring.steps[number];
    Values tensors;
    for (const Port& port : step.ports) tensors.push_back(at(port));
    results[number] = within(step.entry.label(), [&] { return convert(step, tensors, is_inference, context); });
    if (wiring.is_sequential && results[number].size() != 1)
      fail<DataError>("{} has several outputs, which is not supported in a Sequential", step.entry.label());
  }
  Values outputs;
  for (const Wiring::End& output : wiring.outputs) outputs.push_back(at(output.port));
  return outputs;
}

Outputs named_outputs(const Wiring& wiring, const Values& outputs) {
  std::vector<Outputs::Named> named;
  named.reserve(outputs.size());
  for (const Value& output : outputs) named.emplace_back(wiring.outputs[named.size()].name, output.tensor);
  return Outputs(named);
}

Values nested_model(Call& call) {
  const Wiring wiring = read_wiring(call.entry(), call.version());
  const bool is_frozen = read_model_settings(call);
  call.read_training();
  const Json& argument = call.argument({"inputs"});
  check_keys(argument, wiring);
  Values arguments = call.uncast_operands_in(argument);
  if (arguments.size() != wiring.inputs.size())
    fail<DataError>("it takes {} input(s), but is given {}", wiring.inputs.size(), arguments.size());
  call.apply_masks(arguments);

  const Context::Nested& nested = build_nested(call, wiring, arguments);
  Layer model = nested.model;
  if (is_frozen) model.freeze();
  std::vector<Tensor> tensors = tensors_of(arguments);
  // The step of a SequenceInput is a vector, even where Keras has a number.
  for (std::size_t k = 0; k < tensors.size(); ++k) {
    if (arguments[k].time == Time::steps) tensors[k] = flatten(tensors[k]);
  }
  const Outputs outputs = model.call(tensors);
  Values results = nested.outputs;
  for (std::size_t k = 0; k < results.size(); ++k) results[k].tensor = outputs.items()[k].value.tensor();
  return results;
}

}  // namespace mixden::detail::keras
