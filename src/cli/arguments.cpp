#include "cli/arguments.hpp"

#include <fmt/core.h>

#include <CLI/CLI.hpp>
#include <algorithm>

#include "cli/command_options.hpp"
#include "cli/commands.hpp"
#include "cli/config.hpp"
#include "cli/lists.hpp"
#include "cli/output.hpp"
#include "core/names.hpp"
#include "core/text.hpp"

namespace mixden::cli {
namespace {

/// Names the first mistyped command or option, if a known one is near it.
void suggest(const CLI::App& app, const std::vector<std::string>& words) {
  const bool has_command = !app.get_subcommands().empty();
  std::vector<std::string> known;
  for (const CLI::App* command : app.get_subcommands(nullptr)) known.push_back(command->get_name());
  if (has_command) known = option_names(*app.get_subcommands()[0]);
  for (std::string& name : known) name.insert(0, has_command ? "--" : "");
  for (std::string word : words) {
    word = word.substr(0, word.find('='));
    if (word.starts_with('-') != has_command || std::ranges::count(known, word) > 0) continue;
    if (const std::string hint = detail::suggestion(word, known); !hint.empty())
      return tell(fmt::format("mixden: \"{}\" is not known{}", detail::printable(word), hint));
  }
}

/// Does what must wait until the whole command line is parsed.
template <class Arguments>
void complete(CLI::App& command, Arguments& arguments) {
  constexpr bool trains = std::derived_from<Arguments, TrainingArguments>;
  if constexpr (trains) {
    if (!arguments.config.empty()) apply_config(command, arguments.config);
  }
  if constexpr (requires { cut_lists(arguments); }) cut_lists(arguments);
  if constexpr (trains) {
    arguments.estimator.missing = arguments.reading.missing;
    if (arguments.estimator.targets.empty()) throw UsageError("--target is required");
    as_usage([&] { validate(arguments.estimator); });
  }
  if constexpr (requires { arguments.reading; }) as_usage([&] { validate(arguments.reading); });
}

/// Declares a subcommand. If the command line names it, `invocation` is set to run `action` on its arguments.
template <class Arguments>
CLI::App& add_command(CLI::App& app, Invocation& invocation, const std::string& name, const std::string& help,
                      const auto& action) {
  CLI::App& command = *app.add_subcommand(name, help);
  const auto arguments = std::make_shared<Arguments>();
  add_options(command, *arguments);
  command.callback([&command, &invocation, arguments, action] {
    complete(command, *arguments);
    if constexpr (std::same_as<Arguments, FitArguments>) {
      invocation.is_distributed = arguments->distributed;
      invocation.run = [=](Cluster* cluster) { return action(*arguments, cluster); };
    } else {
      invocation.run = [=](Cluster*) { return action(*arguments); };
    }
  });
  return command;
}

Invocation exit_with(int status) {
  return {[status](Cluster*) { return status; }};
}

}  // namespace

Invocation parse_arguments(int argc, char** argv) {
  CLI::App app("Mixture density networks: predict a whole distribution from a table.", "mixden");
  app.set_version_flag("--version", "mixden " MIXDEN_VERSION);
  app.require_subcommand(0, 1);
  app.failure_message([](const CLI::App* command, const CLI::Error& error) {
    return fmt::format("mixden: {}", CLI::FailureMessage::simple(command, error));
  });
  Invocation chosen;
  const auto add_threads = [&](CLI::App& command) { add_threads_option(command, chosen.threads); };
  add_threads(
      add_command<FitArguments>(app, chosen, "fit", "Train a model on a table, or with --horizon on series", &fit));
  add_threads(add_command<PredictArguments>(app, chosen, "predict",
                                            "Write each row's mean, deviation and quantiles as CSV", &predict));
  add_threads(add_command<SampleArguments>(app, chosen, "sample", "Write draws for each row as CSV", &sample));
  add_threads(
      add_command<EvaluateArguments>(app, chosen, "evaluate", "Score a model on rows with known targets", &evaluate));
  add_threads(add_command<ExplainArguments>(app, chosen, "explain",
                                            "Show which features drive the centre, the spread and the tail", &explain));
  add_threads(add_command<CrossValidateArguments>(
      app, chosen, "cross-validate", "Score what fit would do, on rows that it does not see", &cross_validate));
  add_threads(
      add_command<ForecastArguments>(app, chosen, "forecast", "Write the next steps of each series as CSV", &forecast));
  add_threads(add_command<BacktestArguments>(app, chosen, "backtest",
                                             "Score forecasts of the last steps of each series", &backtest));
  add_command<InspectArguments>(app, chosen, "inspect", "Show what a model file holds", &inspect);
  add_threads(
      *app.add_subcommand("query", "Answer questions about distributions: one JSON request a line on standard input")
           ->callback([&] { chosen.run = [](Cluster*) { return query(); }; }));
  add_command<ImportArguments>(app, chosen, "import", "Make a model of a Keras network", &import_model);
  add_command<ExportArguments>(app, chosen, "export", "Write a model as ONNX", &export_model);

  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    if (error.get_exit_code() != 0) suggest(app, {argv + 1, argv + argc});
    return exit_with(app.exit(error) == 0 ? 0 : bad_usage);
  }
  if (chosen.run) return chosen;
  tell(app.help());
  return exit_with(bad_usage);
}

}  // namespace mixden::cli
