// The outermost model, and the order of its inputs and outputs.
#include "keras/import.hpp"

#include <algorithm>

#include "core/text.hpp"
#include "keras/inputs.hpp"
#include "keras/masks.hpp"
#include "keras/network.hpp"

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
      "its {0}s {1} are a dict, whose order is in doubt; name it with --{0}s or in a KerasOrder, or save the model "
      "with a list",
      side, list_names(names_of(ends)));
}

void order_inputs(const File& file, Ends& inputs, const KerasOrder& order) {
  if (!order.inputs.empty()) return reorder(inputs, order.inputs, "inputs");
  if (std::ranges::is_permutation(names_of(inputs), order.features)) return reorder(inputs, order.features, "inputs");
  check_one_order(file, inputs, "input");
}

Model read_model(const std::filesystem::path& path, Ending ending, const KerasOrder& order) {
  if (ending.head && !ending.head->build) fail<ArgumentError>("the head has no function to build its distribution");
  return with_file(path, [&](const File& file) { return build_model(file, ending, order); });
}

}  // namespace

Model build_model(const File& file, const Ending& ending, const KerasOrder& order) {
  const Json config = config_of(file);
  const Entry entry(config);
  Settings settings(entry, file.version);
  const bool is_frozen = read_model_settings(settings);
  settings.check_rest();
  const WeightIndex weights(file, entry);
  Wiring wiring = read_wiring(entry, file.version);
  order_inputs(file, wiring.inputs, order);
  if (!order.outputs.empty()) reorder(wiring.outputs, order.outputs, "outputs");
  if (order.outputs.empty() && ending.head) check_one_order(file, wiring.outputs, "output");

  // An input must be made with its padding, which shows only once the layers have been seen. Then they are built again.
  for (std::map<std::size_t, double> paddings;;) {
    Context context{file.version, weights, paddings};
    const Inputs inputs = make_inputs(wiring, context);
    const Values outputs = run_steps(wiring, inputs.values, false, context);
    if (std::exchange(paddings, context.paddings) != context.paddings) continue;
    context.weights.check_rest();
    check_mask_users(context);
    check_final_layer(outputs, ending);
    Model model(inputs.tensors,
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
