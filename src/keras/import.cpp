#include <algorithm>
#include <cctype>
#include <map>

#include "core/text.hpp"
#include "keras/convert.hpp"
#include "keras/wiring.hpp"
#include "mixden/keras.hpp"
#include "mixden/recurrent.hpp"

namespace mixden {
namespace detail::keras {
namespace {

using Values = std::vector<Value>;

/// What takes the network's outputs, if anything does.
struct Ending {
  const Head* head = nullptr;
  const Layout* layout = nullptr;
};

/// The weights of one model, with their paths from there.
struct Scope {
  std::vector<Weights> weights;
  bool by_class;
  bool is_outermost;
};

std::string snake_case(const std::string& name) {
  std::string result;
  for (std::size_t k = 0; k < name.size(); ++k) {
    const auto letter = static_cast<unsigned char>(name[k]);
    if (k > 0 && std::isupper(letter) && std::islower(static_cast<unsigned char>(name[k - 1]))) result += '_';
    result += static_cast<char>(std::tolower(letter));
  }
  return result;
}

bool holds_recurrent(const Json& json) {
  if (json.is_object() && json.contains("class_name") && (json["class_name"] == "LSTM" || json["class_name"] == "GRU"))
    return true;
  return json.is_structured() && std::any_of(json.begin(), json.end(), holds_recurrent);
}

/// Builds one model, outermost or nested, by calling each layer once its inputs are there.
class Network {
 public:
  Network(const Json& model, bool is_keras3, Scope scope, Ending ending)
      : wiring_(read_wiring(model, is_keras3)),
        scope_(std::move(scope)),
        ending_(ending),
        states_(wiring_.layers.size()) {
    std::map<std::string, int> counts;
    for (std::size_t k = 0; k < states_.size(); ++k) {
      const Settings& settings = wiring_.layers[k].settings;
      const std::string kind = snake_case(settings.class_name());
      const int count = counts[kind]++;
      states_[k].key = !scope_.by_class ? settings.name() : count == 0 ? kind : fmt::format("{}_{}", kind, count);
    }
  }

  /// The inputs that the file describes.
  Values make_inputs(bool recurrent) {
    Values inputs;
    for (std::size_t k = 0; k < wiring_.inputs.size(); ++k) {
      const std::size_t layer = wiring_.inputs[k].layer;
      within(layer, [&] { inputs.push_back(make_input(layer, wiring_.input_shapes[k], recurrent)); });
    }
    return inputs;
  }

  Model build(const Values& inputs, const std::string& name) {
    if (inputs.size() != wiring_.inputs.size())
      fail<DataError>("it takes {} input(s), but is given {}", wiring_.inputs.size(), inputs.size());
    for (std::size_t k = 0; k < inputs.size(); ++k) states_[wiring_.inputs[k].layer].results = {{inputs[k]}};
    for (bool moved = true; std::exchange(moved, false);) {
      for (std::size_t layer = 0; layer < states_.size(); ++layer) within(layer, [&] { moved |= call_next(layer); });
    }
    check_nothing_is_left();
    std::vector<Outputs::Named> outputs;
    for (const Port& port : wiring_.outputs) {
      const Value& value = results_.emplace_back(at(port));
      const std::string& label = wiring_.layers[port.layer].settings.name();
      const bool taken = std::ranges::count(outputs, label, &Outputs::Named::name) > 0;
      outputs.emplace_back(taken ? fmt::format("{}_{}", label, outputs.size()) : label, value.tensor);
    }
    return {tensors_of(inputs), ending_.head ? Outputs(distribution()) : Outputs(outputs), {.name = name}};
  }

 private:
  struct State {
    /// The name under which its weights lie.
    std::string key;
    std::optional<Converted> converted;
    /// For each call so far.
    std::vector<Values> results;
  };

  static std::vector<Tensor> tensors_of(const Values& values) {
    std::vector<Tensor> tensors(values.size());
    std::ranges::transform(values, tensors.begin(), &Value::tensor);
    return tensors;
  }

  template <class Action>
  void within(std::size_t layer, Action action) {
    try {
      action();
    } catch (const Error& error) {
      fail<DataError>("{}: {}", wiring_.layers[layer].settings.label(), error.what());
    }
  }

  Value make_input(std::size_t layer, const Json& shape, bool recurrent) {
    Settings& settings = wiring_.layers[layer].settings;
    if (!shape.is_array() || shape.empty()) fail<DataError>("it has no shape; build the model before saving it");
    const DType dtype = settings.dtype();
    settings.flag("trainable", true);
    settings.check_rest();
    if (shape.size() != 3 || !(recurrent || shape[1].is_null()))
      return {Input(as_ints(Json(shape.begin() + 1, shape.end()), "its shape"), dtype, settings.name())};
    SequenceOptions options{.dtype = dtype, .name = settings.name()};
    for (Wiring::Entry& entry : wiring_.layers) {
      const auto reads_it = [&](const std::vector<Port>& call) { return call.size() == 1 && call[0].layer == layer; };
      if (entry.settings.class_name() == "Masking" && std::ranges::any_of(entry.calls, reads_it))
        options.padding = entry.settings.number("mask_value", 0);
    }
    return {SequenceInput(as_int(shape[2], "its width"), options), true};
  }

  bool is_ready(const Port& port) const { return port.call < states_[port.layer].results.size(); }

  const Value& at(const Port& port) const {
    if (!is_ready(port) || port.output >= states_[port.layer].results[port.call].size())
      fail<DataError>("{} does not give the output that is asked of it", wiring_.layers[port.layer].settings.label());
    return states_[port.layer].results[port.call][port.output];
  }

  bool call_next(std::size_t layer) {
    auto& [settings, calls] = wiring_.layers[layer];
    std::vector<Values>& results = states_[layer].results;
    if (results.size() >= calls.size() || is_part_of_masking(settings)) return false;
    const std::vector<Port>& ports = calls[results.size()];
    if (!std::ranges::all_of(ports, [&](const Port& port) { return is_ready(port); })) return false;
    if (ports.empty()) fail<DataError>("it has no input");
    Values inputs;
    for (const Port& port : ports) inputs.push_back(at(port));
    results.push_back(call(layer, settings, ports, inputs));
    return true;
  }

  bool is_part_of_masking(const Settings& settings) const {
    return computes_mask(settings) && std::ranges::any_of(wiring_.layers, [](const Wiring::Entry& entry) {
             return entry.settings.class_name() == "Masking";
           });
  }

  Values call(std::size_t layer, Settings& settings, const std::vector<Port>& ports, Values inputs) {
    if (settings.class_name() == "Masking") {
      if (scope_.is_outermost && inputs[0].has_time && wiring_.layers[ports[0].layer].calls.empty()) return inputs;
      fail<DataError>("it is supported only directly after a sequence Input of the outermost model");
    }
    if (settings.class_name() == "TimeDistributed") {
      Settings inner(settings["layer"], settings.is_keras3());
      if (is_recurrent(inner)) fail<DataError>("it wraps a recurrent layer, which is not supported");
      const bool has_time = std::exchange(inputs[0].has_time, false);
      if (!has_time && inner.class_name() != "Dense")
        fail<DataError>("without a sequence, only a Dense can be wrapped");
      Values results = apply(layer, inner, inputs);
      if (!settings.flag("trainable", true) && states_[layer].converted) states_[layer].converted->layer.freeze();
      settings.dtype();
      settings.check_rest();
      for (Value& result : results) result.has_time = has_time;
      return results;
    }
    return apply(layer, settings, inputs);
  }

  Values apply(std::size_t layer, Settings& settings, const Values& inputs) {
    const bool has_time = std::ranges::any_of(inputs, &Value::has_time);
    const bool is_replaced = is_distribution_layer(settings);
    if (is_replaced || settings.class_name() == "MDN") check_ending(layer, settings);
    if (is_replaced) return {{joined(tensors_of(inputs)), has_time}};

    std::optional<Converted>& converted = states_[layer].converted;
    if (!converted) {
      Scope own = take_weights(states_[layer].key, is_model(settings));
      converted =
          is_model(settings) ? nested(settings, inputs, std::move(own)) : convert(settings, inputs, own.weights);
    }
    std::vector<Tensor> arguments = tensors_of(inputs);
    if (!is_model(settings)) {
      for (Tensor& argument : arguments) argument = cast(argument, converted->dtype);
    }
    const Outputs outputs = converted->layer.call(arguments);
    Values results;
    for (const auto& [name, value] : outputs.items())
      results.push_back({value.tensor(), has_time && !converted->ends_time});
    return results;
  }

  static Converted nested(const Settings& settings, Values inputs, Scope scope) {
    for (Value& input : inputs) {
      const Tensor& outer = input.tensor;
      input.tensor =
          input.has_time ? SequenceInput(outer.size(), {.dtype = outer.dtype()}) : Input(outer.shape(), outer.dtype());
    }
    Network network(settings.entry(), settings.is_keras3(), std::move(scope), {});
    const Model model = network.build(inputs, settings.name());
    return {model, float32, std::ranges::none_of(network.results_, &Value::has_time)};
  }

  /// Within a nested model, Keras 2 names weights after their own layer, and not always after those around it.
  Scope take_weights(const std::string& key, bool for_model) {
    const bool anywhere = !scope_.by_class && !scope_.is_outermost;
    if (anywhere && for_model) fail<DataError>("in an .h5 file, models nested two deep are not supported");
    Scope own{{}, scope_.by_class, false};
    std::vector<Weights> rest;
    for (Weights& weights : scope_.weights) {
      const auto found = std::ranges::find(weights.path, key);
      const bool matches = found != weights.path.end() && (anywhere || found == weights.path.begin());
      if (matches) weights.path.erase(weights.path.begin(), found + 1);
      (matches ? own.weights : rest).push_back(std::move(weights));
    }
    scope_.weights = std::move(rest);
    return own;
  }

  void check_ending(std::size_t layer, Settings& settings) const {
    if (!scope_.is_outermost || wiring_.outputs.size() != 1 || wiring_.outputs[0].layer != layer)
      fail<DataError>("a distribution layer is supported only as the model's last layer and only output");
    if (!settings["activity_regularizer"].is_null()) settings.refuse("activity_regularizer");
    const auto known = layout_of(settings);
    const std::string advice =
        known ? fmt::format("the layout {} with {} component(s)", known->first, known->second) : "a layout";
    if (!ending_.head) fail<DataError>("its code is never run, so it needs {} in its place", advice);
    if (known && ending_.layout &&
        *ending_.layout != Layout::preset(known->first, known->second, ending_.layout->dimensions))
      fail<DataError>("it calls for {}, and another was given", advice);
  }

  void check_nothing_is_left() const {
    for (std::size_t k = 0; k < states_.size(); ++k) {
      const auto& [settings, calls] = wiring_.layers[k];
      if (states_[k].results.size() < calls.size() && !is_part_of_masking(settings))
        fail<DataError>("{} has an input that nothing computes", settings.label());
    }
    if (scope_.weights.empty()) return;
    const Weights& extra = scope_.weights[0];
    fail<DataError>("the weights {} belong to no layer", describe(extra.names.back(), shapes_of(extra)));
  }

  static Tensor joined(std::vector<Tensor> parts) {
    for (Tensor& part : parts) part = flatten(part);
    return concatenate(parts);
  }

  Distribution distribution() const {
    const Tensor outputs = joined(tensors_of(results_));
    if (outputs.size() != ending_.head->width) {
      fail<DataError>("the network gives {} outputs, but {} takes {}", outputs.size(),
                      ending_.layout ? fmt::format("that layout, with {} component(s) and {} target(s),",
                                                   ending_.layout->components, ending_.layout->dimensions)
                                     : "the head",
                      ending_.head->width);
    }
    return ending_.head->build(outputs);
  }

  Wiring wiring_;
  Scope scope_;
  Ending ending_;
  std::vector<State> states_;
  Values results_;
};

Model read_model(const std::filesystem::path& path, Ending ending) {
  if (ending.head && !ending.head->build) fail<ArgumentError>("the head has no function to build its distribution");
  return with_file(path, [&](File file) {
    if (!file.config)
      fail<DataError>("it holds weights only; save the whole model, or build it in C++ and use restore_keras");
    const Json config = parse_json(*file.config, "the model's configuration");
    Network network(config, file.is_keras3, {std::move(file.weights), file.by_class, true}, ending);
    return network.build(network.make_inputs(holds_recurrent(config)), "");
  });
}

}  // namespace
}  // namespace detail::keras

Model import_keras(const std::filesystem::path& path) { return detail::keras::read_model(path, {}); }
Model import_keras(const std::filesystem::path& path, const Head& head) {
  return detail::keras::read_model(path, {&head});
}

Model import_keras(const std::filesystem::path& path, const Layout& layout) {
  const Head head = heads::from_layout(layout);
  return detail::keras::read_model(path, {&head, &layout});
}

}  // namespace mixden
