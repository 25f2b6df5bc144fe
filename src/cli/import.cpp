#include "cli/commands.hpp"
#include "cli/output.hpp"
#include "core/fail.hpp"
#include "estimator/options.hpp"
#include "graph/recurrence.hpp"
#include "mixden/checkpoint.hpp"
#include "mixden/keras.hpp"

namespace mixden::cli {
namespace {

Layout layout_of(const ImportArguments& arguments) {
  return as_usage([&] {
    detail::check({.targets = arguments.targets, .features = arguments.features});
    return Layout::preset(arguments.layout, arguments.components, static_cast<int>(arguments.targets.size()));
  });
}

int input_width(const Model& model) {
  int width = 0;
  for (const Tensor& input : model.inputs()) width += input.size();
  return width;
}

/// A table's features are one flat input.
Model with_flat_input(const Model& model) {
  if (model.inputs().size() == 1) return model;
  const Tensor features = Input(input_width(model), float64);
  std::vector<Tensor> parts;
  int first = 0;
  for (const Tensor& input : model.inputs()) {
    parts.push_back(reshape(slice(features, first, first + input.size()), input.shape()));
    first += input.size();
  }
  return {features, model.call(parts)};
}

}  // namespace

int import_model(const ImportArguments& arguments) {
  const Layout layout = layout_of(arguments);
  check_output(arguments.output, {arguments.keras_file});
  const Model model = import_keras(arguments.keras_file, layout, {.features = arguments.features});
  if (input_width(model) != std::ssize(arguments.features)) {
    detail::fail<DataError>("--features names {} column(s), but the network in {} takes {}", arguments.features.size(),
                            arguments.keras_file, input_width(model));
  }
  if (detail::has_sequences(model.inputs())) {
    save(arguments.output, model);
    tell("The network takes sequences, so open it with mixden::load; predict, evaluate and sample take only rows.");
  } else {
    Estimator::from_model(with_flat_input(model), arguments.features, arguments.targets).save(arguments.output);
  }
  return 0;
}

}  // namespace mixden::cli
