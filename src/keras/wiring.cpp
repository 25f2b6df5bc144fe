#include "keras/wiring.hpp"

#include <algorithm>
#include <map>

#include "core/fail.hpp"
#include "core/text.hpp"

namespace mixden::detail::keras {
namespace {

Json shape_of(Settings& settings) {
  const Json& shape = settings["batch_shape"];
  return shape.is_null() ? settings["batch_input_shape"] : shape;
}

Wiring read_sequential(const Json& model, bool is_keras3) {
  static const Json implied{{"class_name", "InputLayer"}, {"config", Json::object()}};
  const Json& config = model["config"];
  Wiring wiring;
  for (const Json& layer : as_array(config.is_array() ? config : member(config, "layers", "the model"), "layers")) {
    Settings settings(layer, is_keras3);
    if (wiring.layers.empty()) {
      const Json shape = shape_of(settings);
      wiring.input_shapes.push_back(
          shape.is_null() && config.contains("build_input_shape") ? config["build_input_shape"] : shape);
      const bool is_input = settings.class_name() == "InputLayer";
      wiring.layers.push_back({is_input ? settings : Settings(implied, is_keras3)});
      if (is_input) continue;
    }
    wiring.layers.push_back({settings, {{Port{wiring.layers.size() - 1}}}});
  }
  if (wiring.layers.empty()) fail<DataError>("the model has no layers");
  wiring.inputs = {Port{0}};
  wiring.outputs = {Port{wiring.layers.size() - 1}};
  return wiring;
}

class Functional {
 public:
  Functional(const Json& config, bool is_keras3) {
    const Json& layers = as_array(member(config, "layers", "the model"), "layers");
    for (const Json& layer : layers) {
      positions_.emplace(as_string(member(layer, "name", "a layer"), "a layer's name"), wiring.layers.size());
      wiring.layers.push_back({Settings(layer, is_keras3)});
    }
    for (std::size_t k = 0; k < layers.size(); ++k) {
      Wiring::Entry& entry = wiring.layers[k];
      try {
        for (const Json& call : as_array(member(layers[k], "inbound_nodes", "it"), "inbound_nodes")) {
          const bool has_keywords = call.is_object() && call.contains("args");
          collect(has_keywords ? call["args"] : call, entry.calls.emplace_back());
          if (has_keywords && call.contains("kwargs")) check_keywords(call["kwargs"], is_keras3);
        }
      } catch (const Error& error) {
        fail<DataError>("{}: {}", entry.settings.label(), error.what());
      }
    }
    collect(member(config, "input_layers", "the model"), wiring.inputs);
    collect(member(config, "output_layers", "the model"), wiring.outputs);
    for (const Port& input : wiring.inputs)
      wiring.input_shapes.push_back(shape_of(wiring.layers[input.layer].settings));
    number_calls_from_zero();
  }

  Wiring wiring;

 private:
  /// A tensor is [layer, call, output], in Keras 2 with the call's keywords after. Lists and maps of them nest.
  void collect(const Json& json, std::vector<Port>& ports) const {
    if (json.is_object() && json.contains("class_name") && json["class_name"] == "__keras_tensor__")
      return collect(member(member(json, "config", "a tensor"), "keras_history", "a tensor"), ports);
    if (json.is_array() && json.size() >= 3 && json[0].is_string()) {
      const auto found = positions_.find(json[0].get<std::string>());
      if (found == positions_.end()) fail<DataError>("there is no layer {}", printable(dump_json(json[0])));
      ports.push_back(
          {found->second, as_unsigned(json[1], "a call's number"), as_unsigned(json[2], "an output's number")});
      if (json.size() > 3) check_keywords(json[3], false);
      return;
    }
    if (!json.is_structured()) return;
    for (const Json& element : json) collect(element, ports);
  }

  void check_keywords(const Json& keywords, bool is_keras3) const {
    for (const auto& [key, value] : keywords.items()) {
      // Keras 3 records training=False where the caller said nothing.
      if (value.is_null() || (key == "training" && value == false && is_keras3)) continue;
      if (key == "mask") {
        std::vector<Port> masks;
        collect(value, masks);
        if (std::ranges::all_of(masks,
                                [&](const Port& mask) { return computes_mask(wiring.layers[mask.layer].settings); }))
          continue;
      }
      fail<DataError>("the argument {} = {} is not supported", printable(key), printable(dump_json(value)));
    }
  }

  /// Some versions count the building of a nested model as its first call.
  void number_calls_from_zero() {
    std::vector<Port*> ports;
    ports.reserve(wiring.outputs.size() + wiring.layers.size());
    for (Port& port : wiring.outputs) ports.push_back(&port);
    for (Wiring::Entry& entry : wiring.layers) {
      for (std::vector<Port>& call : entry.calls) {
        for (Port& port : call) ports.push_back(&port);
      }
    }
    std::vector<bool> from_zero(wiring.layers.size());
    for (const Port* port : ports) from_zero[port->layer] = from_zero[port->layer] || port->call == 0;
    for (Port* port : ports)
      port->call -= !from_zero[port->layer] && is_model(wiring.layers[port->layer].settings) ? 1 : 0;
  }

  std::map<std::string, std::size_t> positions_;
};

}  // namespace

bool is_model(const Settings& settings) {
  const std::string& name = settings.class_name();
  return settings.is_built_in() && (name == "Sequential" || name == "Functional" || name == "Model");
}

bool computes_mask(const Settings& settings) {
  const std::string& name = settings.class_name();
  return name == "NotEqual" || name == "Any";
}

Wiring read_wiring(const Json& model, bool is_keras3) {
  const Settings settings(model, is_keras3);
  if (!is_model(settings)) {
    fail<DataError>("the model is a {}, whose structure lies in Python code; build it in C++ and use restore_keras",
                    printable(settings.class_name()));
  }
  return settings.class_name() == "Sequential" ? read_sequential(model, is_keras3)
                                               : Functional(model["config"], is_keras3).wiring;
}

}  // namespace mixden::detail::keras
