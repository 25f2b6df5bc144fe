// The outermost model: its inputs, and the order of those and of its outputs.
#include "keras/import.hpp"

#include <algorithm>

#include "core/shapes.hpp"
#include "core/text.hpp"
#include "keras/masks.hpp"
#include "keras/network.hpp"
#include "mixden/recurrent.hpp"

namespace mixden {
namespace detail::keras {
namespace {

using Ends = std::vector<Wiring::End>;
using Names = std::vector<std::string>;

Json config_of(const File& file) {
  if (!file.config)
    fail<DataError>("it holds weights only; save the whole model, or build it in C++ and use restore_keras");
  Json config = parse_config(*file.config);
  if (const Entry model(config); !model.is_model()) {
    fail<DataError>("the model is a {}, whose structure lies in Python code; build it in C++ and use restore_keras",
                    printable(model.class_name()));
  }
  return config;
}

Names names_of(const Ends& ends) {
  Names names(ends.size());
  std::ranges::transform(ends, names.begin(), &Wiring::End::name);
  return names;
}

/// Puts the ends in the order that the caller named.
void reorder(Ends& ends, const Names& wanted, std::string_view what) {
  const Names names = names_of(ends);
  if (!std::ranges::is_permutation(names, wanted))
    fail<DataError>("its {} are {}, but the order names {}", what, list_names(names), list_names(wanted));
  std::ranges::sort(ends, {}, [&](const Wiring::End& end) { return std::ranges::find(wanted, end.name); });
}

/// Keras takes a dict in alphabetical order, and its author may as well mean the written one.
void check_one_order(const File& file, const Ends& ends, const std::string& side) {
  if (std::ranges::none_of(ends, &Wiring::End::is_in_dict) || is_written_sorted(*file.config, side + "_layers")) return;
  fail<DataError>(
      "its {}s {} are a dict, whose order is in doubt; name it in a KerasOrder, or save the model with a list", side,
      list_names(names_of(ends)));
}

bool holds_recurrent(const Json& json) {
  return has_class(json, "LSTM") || has_class(json, "GRU") ||
         (json.is_structured() && std::any_of(json.begin(), json.end(), holds_recurrent));
}

Values make_inputs(const Wiring& wiring, bool is_recurrent, const Context& context) {
  Values inputs;
  Json length;
  for (const Wiring::End& end : wiring.inputs) {
    const std::size_t index = inputs.size();
    const InputSpec spec = read_input(wiring, index, context.version);
    const Json& shape = spec.shape;
    const DType dtype = spec.dtype.value_or(float32);
    within(fmt::format("input \"{}\"", printable(end.name)), [&] {
      if (!shape.is_array() || shape.empty()) fail<DataError>("it has no shape; build the model before saving it");
      const bool is_sequence = shape.size() == 3 && (is_recurrent || shape[1].is_null());
      const Shape own = as_ints(Json(shape.begin() + (is_sequence ? 2 : 1), shape.end()), "its shape");
      check_size(own);
      if (!is_sequence) return inputs.push_back({Input(own, dtype, end.name)});
      if (length.is_null()) length = shape[1];
      if (!shape[1].is_null() && shape[1] != length)
        fail<DataError>("its length differs from another input's, and all sequences must keep step");
      SequenceOptions options{.dtype = dtype, .name = end.name};
      if (context.paddings.contains(index)) options.padding = context.paddings.at(index);
      inputs.push_back({.tensor = SequenceInput(own[0], options), .time = Time::steps, .input = index});
    });
  }
  return inputs;
}

Model read_model(const std::filesystem::path& path, Ending ending, const KerasOrder& order) {
  if (ending.head && !ending.head->build) fail<ArgumentError>("the head has no function to build its distribution");
  return with_file(path, [&](const File& file) { return build_model(file, ending, order); });
}

}  // namespace

Names input_names(const File& file) {
  const Json config = config_of(file);
  return names_of(read_wiring(Entry(config), file.version).inputs);
}

Model build_model(const File& file, const Ending& ending, const KerasOrder& order) {
  const Json config = config_of(file);
  const Entry entry(config);
  Settings settings(entry, file.version);
  const bool is_frozen = read_model_settings(settings);
  settings.check_rest();
  const WeightIndex weights(file, entry);
  Wiring wiring = read_wiring(entry, file.version);
  order.inputs.empty() ? check_one_order(file, wiring.inputs, "input") : reorder(wiring.inputs, order.inputs, "inputs");
  if (!order.outputs.empty()) reorder(wiring.outputs, order.outputs, "outputs");
  if (order.outputs.empty() && ending.head) check_one_order(file, wiring.outputs, "output");

  // An input must be made with its padding, which shows only once the layers have been seen. Then they are built again.
  for (std::map<std::size_t, double> paddings;;) {
    Context context{file.version, weights, paddings};
    const Values inputs = make_inputs(wiring, holds_recurrent(config), context);
    const Values outputs = run_steps(wiring, inputs, false, context);
    if (std::exchange(paddings, context.paddings) != context.paddings) continue;
    context.weights.check_rest();
    check_mask_users(context);
    check_final_layer(outputs, ending);
    Model model(tensors_of(inputs),
                ending.head ? Outputs(distribution_of(outputs, ending)) : named_outputs(wiring, outputs));
    if (is_frozen) model.freeze();
    return model;
  }
}

}  // namespace detail::keras

Model import_keras(const std::filesystem::path& path, const KerasOrder& order) {
  return detail::keras::read_model(path, {}, order);
}

Model import_keras(const std::filesystem::path& path, const Head& head, const KerasOrder& order) {
  return detail::keras::read_model(path, {&head}, order);
}

Model import_keras(const std::filesystem::path& path, const Layout& layout, const KerasOrder& order) {
  const Head head = heads::from_layout(layout);
  return detail::keras::read_model(path, {&head, &layout}, order);
}

}  // namespace mixden
