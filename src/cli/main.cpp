// The only file that includes CLI11, which is slow to compile.
#include <fmt/core.h>
#include <tbb/global_control.h>

#include <CLI/CLI.hpp>
#include <charconv>
#include <csignal>
#include <optional>

#include "cli/commands.hpp"
#include "cli/config.hpp"
#include "cli/output.hpp"
#include "cli/ranks.hpp"
#include "core/text.hpp"
#include "data/names.hpp"
#include "estimator/families.hpp"
#include "mixden/error.hpp"
#include "mixden/layout.hpp"

namespace mixden::cli {
namespace {

constexpr int bad_input = 1;
constexpr int bad_usage = 2;

/// CLI11 alone would read 010 as 8, and wrap −1 round in an unsigned type.
CLI::Validator whole_number(std::uint64_t least, std::uint64_t most = std::numeric_limits<int>::max()) {
  const auto check = [=](std::string& text) {
    std::uint64_t value = 0;
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
    if (error != std::errc() || end != text.data() + text.size() || value < least || value > most) {
      return fmt::format("\"{}\" is not a whole number from {} to {}", detail::printable(text), least, most);
    }
    text = std::to_string(value);
    return std::string();
  };
  return {check, ""};
}

/// The options spell "auto" as 0.
CLI::Validator or_auto(const CLI::Validator& number) {
  return {[number](std::string& text) { return text == "auto" ? text = "0", std::string() : number(text); }, ""};
}

template <class T>
CLI::Option* add_list(CLI::App& command, const std::string& name, std::vector<T>& values, const std::string& help) {
  return command.add_option(name, values, help)->delimiter(',')->allow_extra_args(false);
}

void add_seed(CLI::App& command, std::uint64_t& seed) {
  command.add_option("--seed", seed, "The same seed gives the same result")
      ->transform(whole_number(0, UINT64_MAX))
      ->capture_default_str();
}

void add_data(CLI::App& command, std::string& data, ReadOptions& options) {
  command.add_option("DATA", data, "A table as text, gzipped text or HDF5, or - for standard input")->required();
  const std::string group = "Reading the table, where the file does not show it";
  const auto add_mark = [&](const std::string& name, char& mark, const std::map<std::string, char>& words,
                            const std::string& help) {
    const auto set = [=, &mark](const std::string& text) {
      if (text.size() != 1 && !words.contains(text)) throw CLI::ValidationError(name, help);
      mark = text.size() == 1 ? text[0] : words.at(text);
    };
    return command.add_option_function<std::string>(name, set, help)->group(group);
  };
  add_mark("--separator", options.separator, {{"tab", '\t'}, {"\\t", '\t'}, {"space", ' '}},
           "One character, tab or space");
  add_mark("--decimal", options.decimal, {{"point", '.'}, {"comma", ','}}, "The decimal mark")
      ->check(CLI::IsMember({"point", "comma", ".", ","}));
  const auto add_choice = [&](const std::string& name, std::optional<bool>& choice, bool value,
                              const std::string& help) {
    return command.add_flag_callback(name, [&choice, value] { choice = value; }, help)->group(group);
  };
  CLI::Option* header = add_choice("--header", options.header, true, "The first line names the columns");
  add_choice("--no-header", options.header, false, "It does not; they are column1, column2 and so on")
      ->excludes(header);
  CLI::Option* day_first = add_choice("--day-first", options.day_first, true, "01/02/2024 is in February");
  add_choice("--month-first", options.day_first, false, "01/02/2024 is in January")->excludes(day_first);
  command.add_option("--skip", options.skip, "The number of lines above the table")
      ->transform(whole_number(0))
      ->group(group);
  command.add_option("--encoding", options.encoding, "Such as SHIFT_JIS")->group(group);
  add_list(command, "--missing", options.missing, "What else marks a missing cell, such as -999")->group(group);
  command.add_option("--dataset", options.dataset, "The dataset or group of an HDF5 file")->group(group);
}

std::vector<std::string> option_names(const CLI::App& command) {
  std::vector<std::string> names;
  for (const CLI::Option* option : command.get_options())
    names.insert(names.end(), option->get_lnames().begin(), option->get_lnames().end());
  return names;
}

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

void add_model_and_data(CLI::App& command, ModelAndData& files) {
  command.add_option("MODEL", files.model, "A file from mixden fit")->required();
  add_data(command, files.data, files.reading);
}

void add_training_options(CLI::App& command, TrainingArguments& arguments) {
  EstimatorOptions& options = arguments.estimator;
  add_data(command, arguments.data, arguments.reading);
  add_list(command, "--target", options.targets, "The columns to predict (required)");
  add_list(command, "--features", options.features, "The columns to predict from; by default all others");
  add_list(command, "--ignore", options.ignore, "Columns to leave out");
  add_list(command, "--categorical", options.categorical, "Features or targets whose numbers are codes");
  command.add_option("--weight", options.weight, "The column of each row's weight");
  add_list(command, "--right-censored", options.right_censored,
           "For each target: the column that is 1 where the true value is higher, or none");
  add_list(command, "--left-censored", options.left_censored, "Likewise, where it is lower");
  add_list(command, "--upper-bound", options.upper_bound, "For each target: the column of its upper bounds, or none");
  command
      .add_option("--family", options.family,
                  "The components' family, or one for each target: auto, " + detail::family_names())
      ->delimiter(',')
      ->join(',')
      ->capture_default_str();
  command.add_option("--trials", options.trials, "For the binomial family: a number, or the column that holds it");
  command
      .add_option("--components", options.components,
                  "How many the mixture has, or auto to compare numbers and families")
      ->transform(or_auto(whole_number(1)))
      ->capture_default_str();
  command.add_option("--ensemble", options.ensemble, "How many networks to train and mix")
      ->transform(whole_number(1))
      ->capture_default_str();
  add_list(command, "--hidden", options.hidden, "The hidden layers' widths; by default they follow the table's size")
      ->transform(whole_number(1));
  command
      .add_option("--epochs", options.epochs,
                  "Make one run of this length, without trial fits, and keep its best epoch")
      ->transform(whole_number(1));
  command.add_option("--batch-size", options.batch_size, "By default it follows the table's size")
      ->transform(whole_number(1));
  command.add_option("--learning-rate", options.learning_rate, "Adam's highest rate; by default it follows the widths")
      ->check(CLI::PositiveNumber);
  command.add_option("--validation-split", options.validation_split, "The share of rows that the last fit holds out");
  command.add_option("--conformal", options.conformal,
                     "A share of rows to hold out and calibrate conformal intervals on");
  command.add_flag("--validate-on-tail", options.validate_on_tail, "Validate on the last rows, as for a time series");
  add_seed(command, options.seed);
  command.add_option("--config", arguments.config, "A JSON object of these options; the command line wins");
  command.add_flag("--quiet", arguments.quiet, "Print only warnings and errors");
}

void add_fit_options(CLI::App& command, FitArguments& arguments) {
  add_training_options(command, arguments);
  command.add_option("--output", arguments.output, "The model file to write (required)");
  command.add_option("--checkpoint", arguments.checkpoint, "A file to keep the run's state in");
  command.add_flag("--resume", arguments.resume, "Go on from --checkpoint, if it exists");
  command.add_option("--log-dir", arguments.log_dir, "A folder for TensorBoard");
  command.add_option("--validation", arguments.validation, "A table to validate on, in place of a share of the rows");
  command.add_flag("--distributed", arguments.distributed, "Train with the other processes that mpirun started");
}

void add_import_options(CLI::App& command, ImportArguments& arguments) {
  command.add_option("KERAS_FILE", arguments.keras_file, "A whole model, as .h5 or .keras")->required();
  command
      .add_option("--layout", arguments.layout, "That of its outputs: " + detail::list_names(Layout::preset_names()))
      ->required();
  command.add_option("--components", arguments.components, "How many the mixture has")
      ->transform(whole_number(1))
      ->capture_default_str();
  add_list(command, "--features", arguments.features, "The columns that it takes, in order")->required();
  add_list(command, "--target", arguments.targets, "The columns that it predicts, in order")->required();
  command.add_option("--output", arguments.output, "The model file to write")->required();
}

void apply_config(CLI::App& command, const std::string& path) {
  for (const auto& [name, values] : read_config(path)) {
    CLI::Option* option =
        name == "config" || name == "help" ? nullptr : command.get_option_no_throw(fmt::format("--{}", name));
    if (!option)
      throw UsageError(fmt::format("{}: \"{}\" is not an option of mixden {}{}", path, detail::printable(name),
                                   command.get_name(), detail::suggestion(name, option_names(command))));
    if (option->count() > 0 || values.empty()) continue;
    try {
      option->add_result(values)->run_callback();
    } catch (const CLI::Error& error) {
      throw UsageError(fmt::format("{}: {}", path, error.what()));
    }
  }
}

void complete(CLI::App& command, TrainingArguments& arguments) {
  if (!arguments.config.empty()) apply_config(command, arguments.config);
  arguments.estimator.missing = arguments.reading.missing;
  if (arguments.estimator.targets.empty()) throw UsageError("--target is required");
  if (arguments.estimator.components == 0 && command.count("--family") == 0)
    arguments.estimator.family = detail::automatic_family;

  if (!arguments.estimator.features.empty() && !arguments.estimator.ignore.empty())
    throw UsageError("give --features or --ignore, not both");
}

int run(int argc, char** argv, std::unique_ptr<Cluster>& cluster) {
  CLI::App app("Mixture density networks: predict a whole distribution from a table.", "mixden");
  app.set_version_flag("--version", "mixden " MIXDEN_VERSION);
  app.require_subcommand(0, 1);
  int threads = 0;
  std::function<int()> chosen;
  const auto add_command = [&](const std::string& name, const std::string& help,
                               const std::function<int()>& action) -> CLI::App& {
    CLI::App* command = app.add_subcommand(name, help)->callback([&chosen, action] { chosen = action; });
    command->add_option("--threads", threads, "By default all cores; results do not depend on it")
        ->transform(whole_number(0, 1024));
    return *command;
  };

  FitArguments fitting;
  CLI::App& fit_command = add_command("fit", "Train a model on a table", [&] { return fit(fitting, cluster.get()); });
  add_fit_options(fit_command, fitting);

  CrossValidateArguments validating;
  CLI::App& validate_command = add_command("cross-validate", "Score what fit would do, on rows that it does not see",
                                           [&] { return cross_validate(validating); });
  add_training_options(validate_command, validating);
  validate_command.add_option("--folds", validating.folds, "How many fits")
      ->transform(whole_number(2))
      ->capture_default_str();
  validate_command.add_flag("--json", validating.json, "Write one JSON object");

  PredictArguments predicting;
  CLI::App& predict_command = add_command("predict", "Write each row's mean, deviation and quantiles as CSV",
                                          [&] { return predict(predicting); });
  add_model_and_data(predict_command, predicting);
  add_list(predict_command, "--quantiles", predicting.quantiles, "Probabilities")->default_str("0.05,0.5,0.95");
  predict_command
      .add_option("--modes", predicting.modes,
                  "Add so many modes, the highest first; a cell stays empty if there are fewer")
      ->transform(whole_number(1, 4096));
  add_list(predict_command, "--intervals", predicting.intervals,
           "Add conformal intervals at these levels, for a model fitted with --conformal");
  add_list(predict_command, "--regions", predicting.regions,
           "Add highest-density regions at these levels, conformal ones if the model is calibrated");
  predict_command.add_flag("--uncertainty", predicting.uncertainty,
                           "Split an ensemble's deviation into noise and disagreement");
  add_list(predict_command, "--carry", predicting.reading.verbatim, "Columns of the table to copy to the result");
  predict_command.add_flag("--json", predicting.json, "Write a JSON object for each row, with its whole distribution");
  predict_command.add_flag("--log-prob", predicting.log_prob, "Add the log-density of each row's targets");

  SampleArguments sampling;
  CLI::App& sample_command = add_command("sample", "Write draws for each row as CSV", [&] { return sample(sampling); });
  add_model_and_data(sample_command, sampling);
  sample_command.add_option("--draws", sampling.draws, "How many for each row")->transform(whole_number(1))->required();
  add_seed(sample_command, sampling.seed);

  EvaluateArguments evaluating;
  CLI::App& evaluate_command =
      add_command("evaluate", "Score a model on rows with known targets", [&] { return evaluate(evaluating); });
  add_model_and_data(evaluate_command, evaluating);
  add_list(evaluate_command, "--levels", evaluating.options.levels, "Those of the intervals")
      ->default_str("0.5,0.8,0.9,0.95");
  add_seed(evaluate_command, evaluating.options.seed);
  evaluate_command.add_option("--report", evaluating.report, "Also write an HTML page with plots");
  evaluate_command.add_flag("--json", evaluating.json, "Write one JSON object");

  InspectArguments inspecting;
  CLI::App& inspect_command =
      add_command("inspect", "Show what a model file holds", [&] { return inspect(inspecting); });
  inspect_command.add_option("MODEL", inspecting.model, "Any file that mixden saved")->required();
  inspect_command.add_flag("--json", inspecting.json, "Write one JSON object");

  ImportArguments importing;
  add_import_options(add_command("import", "Make a model of a Keras network", [&] { return import_model(importing); }),
                     importing);

  add_command("query", "Answer questions about distributions: one JSON request a line on standard input", query);

  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    if (error.get_exit_code() != 0) suggest(app, {argv + 1, argv + argc});
    return app.exit(error) == 0 ? 0 : bad_usage;
  }
  if (!chosen) {
    tell(app.help());
    return bad_usage;
  }
  if (fit_command.parsed()) complete(fit_command, fitting);
  if (validate_command.parsed()) complete(validate_command, validating);
  std::optional<tbb::global_control> limit;
  if (threads > 0) limit.emplace(tbb::global_control::max_allowed_parallelism, threads);
  if (!fitting.distributed) return chosen();
  cluster = join_ranks(argv);
  int status = 0;
  cluster->together([&] { status = chosen(); });
  return status;
}

}  // namespace
}  // namespace mixden::cli

int main(int argc, char** argv) {
  using namespace mixden::cli;
  // A write past the file size limit should fail with a message, not end the process.
  std::signal(SIGXFSZ, SIG_IGN);
  // It outlives the message, since mpirun ends every rank once one has exited. Rank 0 hears of any rank's failure.
  std::unique_ptr<mixden::Cluster> cluster;
  const auto complain = [&](const std::string& message) {
    if (!cluster || cluster->rank() == 0) tell(fmt::format("mixden: {}", message));
  };
  try {
    return run(argc, argv, cluster);
  } catch (const UsageError& error) {
    complain(fmt::format("{}\nRun with --help for more information.", error.what()));
    return bad_usage;
  } catch (const std::bad_alloc&) {
    complain("there is not enough memory");
  } catch (const std::exception& error) {
    complain(error.what());
  }
  return bad_input;
}
