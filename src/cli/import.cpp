#include "cli/commands.hpp"
#include "cli/hdf5_watch.hpp"
#include "cli/model_files.hpp"
#include "cli/output.hpp"
#include "core/fail.hpp"
#include "mixden/checkpoint.hpp"
#include "mixden/stepper.hpp"

namespace mixden::cli {

int import_model(const ImportArguments& arguments) {
  const std::vector<std::string>& features = arguments.order.features;
  const Layout layout = as_usage([&] {
    validate(EstimatorOptions{.targets = arguments.targets, .features = features});
    return Layout::preset(arguments.layout, arguments.components, static_cast<int>(arguments.targets.size()));
  });
  check_output(arguments.output, {arguments.keras_file});
  check_expendable(arguments.output);
  const Model model =
      watched(arguments.keras_file, [&] { return import_keras(arguments.keras_file, layout, arguments.order); });
  int width = 0;
  for (const Tensor& input : model.inputs()) width += input.size();
  if (width != std::ssize(features)) {
    detail::fail<DataError>("--features names {} column(s), but the network in {} takes {}", features.size(),
                            arguments.keras_file, width);
  }
  if (takes_sequences(model)) {
    save(arguments.output, model);
    tell("The network takes sequences, so open it with mixden::load; predict, evaluate and sample take only rows.");
  } else {
    Estimator::from_model(model, features, arguments.targets).save(arguments.output);
  }
  return 0;
}

}  // namespace mixden::cli
