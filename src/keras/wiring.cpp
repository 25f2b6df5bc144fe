#include "keras/wiring.hpp"

#include <algorithm>
#include <map>
#include <ranges>

#include "core/text.hpp"

namespace mixden::detail::keras {
namespace {

constexpr std::string_view tensor_class = "__keras_tensor__";

Json tensor_argument(std::size_t number) { return {{"class_name", tensor_class}, {"port", number}}; }

/// A tensor is [layer, call, output]. Keras 2 adds the keywords of the call that reads it.
bool is_reference(const Json& json) { return json.is_array() && json.size() >= 3 && json[0].is_string(); }

Wiring read_sequential(const Entry& model) {
  static const Json implied{{"class_name", "InputLayer"}, {"config", Json::object()}};
  const std::vector<Entry> layers = model.layers();
  if (layers.empty()) fail<DataError>("the model has no layers");
  Wiring wiring;
  wiring.is_sequential = true;
  if (!layers[0].is("InputLayer")) {
    wiring.steps.push_back({Entry(implied)});
    if (model.config().contains("build_input_shape")) wiring.implied_shape = model.config()["build_input_shape"];
    if (layers[0].config().contains("batch_input_shape"))
      wiring.implied_shape = layers[0].config()["batch_input_shape"];
  }
  for (const Entry& layer : layers) {
    const std::size_t number = wiring.steps.size();
    wiring.steps.push_back(number == 0 ? Step{layer} : step_after(layer, number - 1));
    if (number > 0) wiring.order.push_back(number);
  }
  wiring.inputs = {{wiring.steps[0].entry.name(), {0}}};
  wiring.outputs = {{layers.back().name(), {wiring.steps.size() - 1}}};
  return wiring;
}

class Functional {
 public:
  Functional(const Entry& model, Version version) : is_keras3_(version.is_keras3()) {
    for (const Entry& layer : model.layers()) list_steps(layer);
    const Json& outputs = member(model.config(), "output_layers", "the model");
    if (!is_keras3_) {
      for (const Json* call : calls_) note_first_calls(*call);
      note_first_calls(outputs);
    }
    for (std::size_t k = 0; k < calls_.size(); ++k) {
      Step& step = wiring.steps[k];
      if (!step.entry.is("InputLayer")) within(step.entry.label(), [&] { read_call(*calls_[k], step); });
    }
    read_ends(member(model.config(), "input_layers", "the model"), "", wiring.inputs);
    read_ends(outputs, "", wiring.outputs);
    if (wiring.inputs.empty() || wiring.outputs.empty()) fail<DataError>("the model has no inputs or no outputs");
    sort_steps();
    find_mask_steps();
  }

  Wiring wiring;

 private:
  struct Calls {
    std::size_t first_step;
    std::size_t count;
    /// The number that the file gives to the layer's first call.
    std::uint64_t base;
  };

  void list_steps(const Entry& layer) {
    const Json& calls = as_array(member(layer.json(), "inbound_nodes", layer.label()), "inbound_nodes");
    const bool is_input = layer.is("InputLayer");
    if (calls.empty() != is_input) fail<DataError>("{} has {} call(s)", layer.label(), calls.size());
    const Calls own{calls_.size(), is_input ? 1 : calls.size(), !is_keras3_ && layer.is_model() ? 1U : 0U};
    if (!layers_.emplace(layer.name(), own).second)
      fail<DataError>("two layers are named \"{}\"", printable(layer.name()));
    for (std::size_t k = 0; k < own.count; ++k) {
      wiring.steps.push_back({layer});
      calls_.push_back(is_input ? &calls : &calls[k]);
    }
  }

  /// Keras 2 counts the building of most nested models, but not of all, as their call 0.
  void note_first_calls(const Json& json) {
    if (is_reference(json) && json[1] == 0) calls_of(json).base = 0;
    if (!json.is_structured()) return;
    for (const Json& element : json) note_first_calls(element);
  }

  Calls& calls_of(const Json& reference) {
    const auto found = layers_.find(reference[0].get<std::string>());
    if (found == layers_.end()) fail<DataError>("there is no layer {}", printable(dump_json(reference[0])));
    return found->second;
  }

  Port port_of(const Json& reference, bool is_end) {
    if (!is_reference(reference)) fail<DataError>("{} does not name a tensor", printable(dump_json(reference)));
    const Calls& calls = calls_of(reference);
    const Entry& layer = wiring.steps[calls.first_step].entry;
    // Keras 3 counts the calls of a nested Functional model from 1 among the outputs, and from 0 elsewhere.
    const std::uint64_t base = is_keras3_ && is_end && layer.is("Functional") ? 1 : calls.base;
    const std::uint64_t call = as_unsigned(reference[1], "a call's number");
    if (call < base || call - base >= calls.count) fail<DataError>("{} has no call {}", layer.label(), call);
    return {calls.first_step + call - base, as_unsigned(reference[2], "an output's number")};
  }

  void read_call(const Json& call, Step& step) {
    if (is_keras3_) {
      step.positional = translated(as_array(member(call, "args", "its call"), "args"), step);
      step.keywords = translated(member(call, "kwargs", "its call"), step);
      if (call.size() != 2) fail<DataError>("its call holds more than args and kwargs");
    } else {
      keywords_ = nullptr;
      step.positional.push_back(translated(call, step));
      if (keywords_) step.keywords = translated(*keywords_, step);
    }
    if (!step.keywords.is_object()) fail<DataError>("the keywords of its call are not an object");
  }

  /// The same argument, with its tensors listed in the step, and its tuples as lists.
  Json translated(const Json& json, Step& step) {
    const auto add = [&](const Json& reference) {
      step.ports.push_back(port_of(reference, false));
      return tensor_argument(step.ports.size() - 1);
    };
    if (has_class(json, tensor_class))
      return add(member(member(json, "config", "a tensor"), "keras_history", "a tensor"));
    if (has_class(json, "__tuple__")) {
      const Json& inner = member(json, json.contains("items") ? "items" : "config", "a tuple");
      return translated(inner.is_object() ? member(inner, "value", "a tuple") : inner, step);
    }
    if (!is_keras3_ && is_reference(json)) {
      if (json.size() > 4 || (json.size() == 4 && keywords_ && *keywords_ != json[3]))
        fail<DataError>("its inputs disagree about the arguments of the call");
      if (json.size() == 4) keywords_ = &json[3];
      return json[0] == "_CONSTANT_VALUE" ? translated(json[2], step) : add(json);
    }
    if (!json.is_structured()) return json;
    Json result(json.type());
    for (const auto& [key, element] : json.items())
      (json.is_array() ? result.emplace_back() : result[key]) = translated(element, step);
    return result;
  }

  void read_ends(const Json& json, const std::string& key, std::vector<Wiring::End>& ends) {
    if (is_reference(json) || !json.is_structured()) {
      const Port port = port_of(json, true);
      std::string name = key.empty() ? wiring.steps[port.step].entry.name() : key;
      if (std::ranges::count(ends, name, &Wiring::End::name) > 0) name += fmt::format("_{}", ends.size());
      ends.push_back({name, port, !key.empty()});
      return;
    }
    for (const auto& [own, element] : json.items())
      read_ends(element, json.is_array() ? key : key.empty() ? own : fmt::format("{}/{}", key, own), ends);
  }

  /// Depth first from the outputs, without recursion, since a model can be any number of layers deep.
  void sort_steps() {
    enum State { unseen, open, done };
    std::vector<State> states(wiring.steps.size(), unseen);
    for (const Wiring::End& input : wiring.inputs) {
      const Entry& layer = wiring.steps[input.port.step].entry;
      if (!layer.is("InputLayer") || std::exchange(states[input.port.step], done) == done)
        fail<DataError>("{} cannot be an input, or is one twice", layer.label());
    }
    std::vector<std::size_t> stack;
    stack.reserve(states.size());
    for (const Wiring::End& output : wiring.outputs) stack.push_back(output.port.step);
    while (!stack.empty()) {
      const std::size_t top = stack.back();
      const Step& step = wiring.steps[top];
      if (states[top] != unseen) {
        if (std::exchange(states[top], done) == open) wiring.order.push_back(top);
        stack.pop_back();
        continue;
      }
      states[top] = open;
      const auto is_open = [&](const Port& port) { return states[port.step] == open; };
      if (step.ports.empty() || std::ranges::any_of(step.ports, is_open))
        fail<DataError>("{} has an input that nothing computes", step.entry.label());
      for (const Port& port : step.ports) stack.push_back(port.step);
    }
    if (const auto unused = std::ranges::find(states, unseen); unused != states.end())
      fail<DataError>("nothing uses the result of {}", wiring.steps[unused - states.begin()].entry.label());
  }

  void find_mask_steps() {
    for (const Wiring::End& output : wiring.outputs) wiring.steps[output.port.step].is_for_mask = false;
    for (const std::size_t number : std::views::reverse(wiring.order)) {
      const Step& step = wiring.steps[number];
      if (step.is_for_mask) continue;
      mark_as_data(step.positional, step);
      for (const auto& [key, argument] : step.keywords.items()) {
        if (key != "mask") mark_as_data(argument, step);
      }
    }
  }

  void mark_as_data(const Json& argument, const Step& step) {
    if (const auto number = port_number(argument); number && *number < step.ports.size()) {
      wiring.steps[step.ports[*number].step].is_for_mask = false;
    } else if (argument.is_structured()) {
      for (const Json& element : argument) mark_as_data(element, step);
    }
  }

  bool is_keras3_;
  std::map<std::string, Calls> layers_;
  /// For each step, its place in `inbound_nodes`.
  std::vector<const Json*> calls_;
  /// The keywords of the Keras 2 call that is being read.
  const Json* keywords_ = nullptr;
};

}  // namespace

std::optional<std::size_t> port_number(const Json& argument) {
  if (!has_class(argument, tensor_class) || !argument.contains("port")) return std::nullopt;
  return as_unsigned(argument["port"], "a tensor");
}

Step step_after(const Entry& layer, std::size_t step) {
  return {.entry = layer, .positional = Json::array({tensor_argument(0)}), .ports = {{step}}, .is_for_mask = false};
}

Wiring read_wiring(const Entry& model, Version version) {
  return model.is("Sequential") ? read_sequential(model) : Functional(model, version).wiring;
}

}  // namespace mixden::detail::keras
