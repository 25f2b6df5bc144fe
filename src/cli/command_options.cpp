#include "cli/command_options.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "cli/option_section.hpp"
#include "core/names.hpp"
#include "core/text.hpp"
#include "mixden/layout.hpp"

namespace mixden::cli {
namespace {

void add_file(CLI::App& command, const std::string& name, std::string& path, const std::string& help) {
  command.add_option(name, path, help)->option_text(" ")->required();
}

void add_seed(const Section& section, std::uint64_t& seed) {
  section.value("--seed", "S", seed, "The same seed gives the same result (default 0)")
      ->transform(whole_number(0, UINT64_MAX));
}

void add_table_output(const Section& section, std::string& path) {
  section.value("--output", "FILE", path,
                "Write the table to this file: as Parquet if it ends in .parquet, else as CSV");
}

void add_data(CLI::App& command, std::string& data, ReadOptions& options) {
  add_file(command, "DATA", data, "A table as text, gzipped text, Parquet, Arrow or HDF5, or - for standard input");
  const Section reading(command, "Reading the table, where the file does not show it");
  reading.mark("--separator", "CHAR|tab|space", options.separator, {{"tab", '\t'}, {"\\t", '\t'}, {"space", ' '}},
               "What stands between fields");
  reading.mark("--decimal", "point|comma", options.decimal, {{"point", '.'}, {"comma", ','}}, "The decimal mark");
  CLI::Option* header = reading.choice("--header", options.header, true, "The first line names the columns");
  reading
      .choice("--no-header", options.header, false,
              "The first line is data; the columns are column1, column2 and so on")
      ->excludes(header);
  CLI::Option* day_first = reading.choice("--day-first", options.day_first, true, "01/02/2024 is in February");
  reading.choice("--month-first", options.day_first, false, "01/02/2024 is in January")->excludes(day_first);
  reading.value("--skip", "N", options.skip, "The number of lines above the table")->transform(whole_number(0));
  reading.value("--encoding", "NAME", options.encoding,
                "If it is not UTF-8: WINDOWS-1252, SHIFT_JIS, UTF-16 and so on");
  reading.texts("--missing", "MARKS", options.missing, "What else marks a missing cell, such as -999");
  reading.flag("--all-rows", options.all_rows, "The last rows are data, though they look like totals or unwritten");
  reading.value("--dataset", "PATH", options.dataset, "The dataset or group of an HDF5 file");
}

void add_model_and_data(CLI::App& command, ModelAndData& files) {
  add_file(command, "MODEL", files.model, "A file from mixden fit or mixden import");
  add_data(command, files.data, files.reading);
}

std::string flag_of(const OptionDescription& option) {
  std::string flag = fmt::format("--{}", option.flag.empty() ? option.name : option.flag);
  std::ranges::replace(flag, '_', '-');
  return flag;
}

template <class T>
void add_option(const Section& section, const OptionDescription& option, T& field) {
  const std::string flag = flag_of(option);
  const std::string form(option.form);
  const std::string help(option.help);
  if constexpr (std::same_as<T, bool>) {
    section.flag(flag, field, help);
  } else if constexpr (std::same_as<T, std::vector<std::string>>) {
    CLI::Option* added = section.texts(flag, form, field, help);
    if (!option.excludes.empty()) added->excludes(fmt::format("--{}", option.excludes));
  } else if constexpr (std::same_as<T, std::uint64_t>) {
    section.value(flag, form, field, help)->transform(whole_number(0, UINT64_MAX));
  } else if constexpr (std::same_as<T, int>) {
    const CLI::Validator number = whole_number(std::llround(option.least), std::llround(option.most));
    section.value(flag, form, field, help)->transform(form.ends_with("|auto") ? or_auto(number) : number);
  } else if constexpr (std::same_as<T, std::vector<int>>) {
    section.list(flag, form, field, help)
        ->transform(whole_number(std::llround(option.least), std::llround(option.most)));
  } else {
    CLI::Option* added = section.value(flag, form, field, help);
    if (option.texts == OptionDescription::Texts::words) added->delimiter(',')->join(',');
    if (option.zero_is_automatic) added->check(positive);
  }
}

/// The help's list of families, in lines that fit a terminal.
std::string families_footer() {
  constexpr std::size_t width = 100;
  std::string text = fmt::format("Families: {}", family_names());
  for (std::size_t start = 0; text.size() - start > width; ++start) text[start = text.rfind(' ', start + width)] = '\n';
  return text;
}

/// The forecaster's option that shares this one's flag, or null.
const ForecasterOptionDescription* for_forecaster(const OptionDescription& option) {
  const std::span<const ForecasterOptionDescription> all = describe_forecaster_options();
  const auto found = std::ranges::find(all, &option, &ForecasterOptionDescription::shared);
  return found == all.end() ? nullptr : &*found;
}

void add_training_options(CLI::App& command, TrainingArguments& arguments, bool only_forecasts = false) {
  const Section general(command);
  general.value("--config", "FILE.json", arguments.config, "An object of these options; the command line wins");
  general.flag("--quiet", arguments.quiet, "Print only notes, warnings and errors");
  for (const OptionDescription& option : describe_options()) {
    const ForecasterOptionDescription* twin = only_forecasts ? for_forecaster(option) : nullptr;
    if (option.group.empty() || (only_forecasts && !twin)) continue;
    OptionDescription shown = option;
    if (twin && !twin->form.empty()) shown.form = twin->form;
    if (twin && !twin->help.empty()) shown.help = twin->help;
    const Section section(command, std::string(option.group));
    std::visit([&](auto field) { add_option(section, shown, arguments.estimator.*field); }, option.field);
  }
  add_data(command, arguments.data, arguments.reading);
  if (!only_forecasts) command.footer(families_footer());
}

/// Adds the options that only a forecaster has.
void add_series_options(CLI::App& command, ForecasterOptions& options) {
  const Section section(command, "Forecasting series");
  for (const ForecasterOptionDescription& option : describe_forecaster_options()) {
    if (option.shared) continue;
    const OptionDescription shown{.name = option.name,
                                  .field = {},
                                  .form = option.form,
                                  .help = option.help,
                                  .least = 1,
                                  .most = std::numeric_limits<int>::max()};
    std::visit([&](auto field) { add_option(section, shown, options.*field); }, option.field);
  }
}

}  // namespace

void add_options(CLI::App& command, FitArguments& arguments) {
  const Section general(command);
  general.value("--output", "MODEL", arguments.output, "The file to write (required)");
  add_training_options(command, arguments);
  general.value("--checkpoint", "FILE", arguments.checkpoint, "A file to keep the run's state in");
  general.flag("--resume", arguments.resume, "Go on from --checkpoint, if it exists");
  general.value("--log-dir", "DIR", arguments.log_dir, "A folder for TensorBoard");
  general.flag("--distributed", arguments.distributed, "Train with the other processes that mpirun started");
  Section(command, "Training")
      .value("--validation", "FILE", arguments.validation, "A table to validate on, in place of --validation-split")
      ->excludes("--validation-split");
  add_series_options(command, arguments.forecaster);
  CLI::Option* horizon = command.get_option("--horizon");
  horizon->excludes("--validation", "--distributed");
  for (const OptionDescription& option : describe_options()) {
    if (!option.group.empty() && !for_forecaster(option)) horizon->excludes(flag_of(option));
  }
}

void add_options(CLI::App& command, BacktestArguments& arguments) {
  const Section general(command);
  general
      .value("--windows", "N", arguments.windows,
             "How many horizons at the end to forecast (default 3, if there is room)")
      ->transform(whole_number(1));
  general.value("--report", "FILE.html", arguments.report, "Also write a page with fan charts");
  general.value("--output", "FILE", arguments.output, "Also write the forecasts, as Parquet or CSV");
  general.flag("--json", arguments.json, "Write one JSON object");
  add_training_options(command, arguments, true);
  add_series_options(command, arguments.forecaster);
}

void add_options(CLI::App& command, ForecastArguments& arguments) {
  add_model_and_data(command, arguments);
  const Section general(command);
  ForecastOptions& options = arguments.options;
  general.list("--quantiles", "LEVELS", options.quantiles, "Their probabilities (default 0.05,0.5,0.95)");
  general.list("--intervals", "LEVELS", options.intervals, "Add the ends of the central intervals of these levels");
  general.value("--paths", "N", options.paths, "Write so many draws of each series' whole future instead")
      ->transform(whole_number(1))
      ->excludes("--quantiles");
  general.flag("--total", options.total, "For each series' sum over the horizon, in place of each step");
  general.value("--horizon", "N", options.horizon, "Fewer steps than the model's")->transform(whole_number(1));
  add_seed(general, options.seed);
  add_table_output(general, arguments.output);
}

void add_options(CLI::App& command, CrossValidateArguments& arguments) {
  const Section general(command);
  general.value("--folds", "N", arguments.folds, "How many fits (default 5)")->transform(whole_number(2));
  general.flag("--json", arguments.json, "Write one JSON object");
  add_training_options(command, arguments);
}

void add_options(CLI::App& command, PredictArguments& arguments) {
  add_model_and_data(command, arguments);
  const Section general(command);
  general.list("--quantiles", "LEVELS", arguments.options.quantiles, "Their probabilities (default 0.05,0.5,0.95)");
  general
      .value("--modes", "N", arguments.options.modes,
             "Add so many modes, the highest first; a cell stays empty if there are fewer")
      ->transform(whole_number(1, 4096));
  general.list("--intervals", "LEVELS", arguments.options.intervals,
               "Add central intervals or sets of classes, conformal ones if the model is calibrated");
  general.list("--regions", "LEVELS", arguments.options.regions, "Add highest-density regions, likewise");
  general.list("--above", "VALUES", arguments.options.above, "Add the probability of a value above each");
  general.list("--shortfall", "LEVELS", arguments.options.shortfall, "Add the mean of the quantiles above each level");
  general.flag("--uncertainty", arguments.options.uncertainty,
               "Split an ensemble's deviation into noise and disagreement");
  general.flag("--log-prob", arguments.options.log_prob, "Add the log-density of each row's targets");
  general.texts("--carry", "COLS", arguments.reading.verbatim, "Columns of the table to copy to the result");
  general.flag("--json", arguments.json, "Write a JSON object for each row, with its whole distribution");
  add_table_output(general, arguments.output);
}

void add_options(CLI::App& command, SampleArguments& arguments) {
  add_model_and_data(command, arguments);
  const Section general(command);
  general.value("--draws", "N", arguments.draws, "How many for each row (required)")
      ->transform(whole_number(1))
      ->required();
  add_seed(general, arguments.seed);
  add_table_output(general, arguments.output);
}

void add_options(CLI::App& command, EvaluateArguments& arguments) {
  add_model_and_data(command, arguments);
  const Section general(command);
  general.list("--levels", "LEVELS", arguments.options.levels,
               "The levels of the intervals to score (default 0.5,0.8,0.9,0.95)");
  add_seed(general, arguments.options.seed);
  general.value("--report", "FILE.html", arguments.report, "Also write a page with plots");
  general.flag("--json", arguments.json, "Write one JSON object");
}

void add_options(CLI::App& command, ExplainArguments& arguments) {
  add_model_and_data(command, arguments);
  const Section general(command);
  general.value("--row", "N", arguments.row, "Explain the prediction for this row, counted from 0")
      ->transform(whole_number(0, SIZE_MAX));
  general.value("--target", "COL", arguments.options.target, "Which of several targets (default the first)");
  general
      .value("--quantile", "LEVEL", arguments.options.quantile, "The quantile that stands for the tail (default 0.99)")
      ->check(not_empty);
  add_seed(general, arguments.options.seed);
  general.flag("--json", arguments.json, "Write one JSON object");
}

void add_options(CLI::App& command, InspectArguments& arguments) {
  add_file(command, "MODEL", arguments.model, "Any file that mixden saved");
  Section(command).flag("--json", arguments.json, "Write one JSON object");
}

void add_options(CLI::App& command, ImportArguments& arguments) {
  add_file(command, "KERAS_FILE", arguments.keras_file, "A whole model, as .h5 or .keras");
  const Section general(command);
  general.value("--layout", "NAME", arguments.layout, "The layout of the network's outputs (required)")->required();
  general.value("--components", "K", arguments.components, "How many the mixture has (default 1)")
      ->transform(whole_number(1));
  general.texts("--features", "COLS", arguments.order.features, "The columns that it takes, in order (required)")
      ->required();
  general.texts("--inputs", "NAMES", arguments.order.inputs,
                "The order of a dict of inputs, if it is not alphabetical");
  general.texts("--outputs", "NAMES", arguments.order.outputs, "Likewise, the order in which outputs are joined");
  general.texts("--target", "COLS", arguments.targets, "The columns that it predicts, in order (required)")->required();
  general.value("--output", "MODEL", arguments.output, "The file to write (required)")->required();
  command.footer(fmt::format("Layouts: {}", detail::list_names(Layout::preset_names())));
}

void add_options(CLI::App& command, ExportArguments& arguments) {
  add_file(command, "MODEL", arguments.model, "A file that mixden saved");
  Section(command).value("--output", "FILE.onnx", arguments.output, "The file to write (required)")->required();
  Section(command).flag("--no-moments", arguments.no_moments, "Write only the distribution's parameters");
}

void add_threads_option(CLI::App& command, int& threads) {
  Section(command)
      .value("--threads", "N", threads, "By default all cores; results do not depend on it")
      ->transform(whole_number(0, 1024));
}

std::vector<std::string> option_names(const CLI::App& command) {
  std::vector<std::string> names;
  for (const CLI::Option* option : command.get_options())
    names.insert(names.end(), option->get_lnames().begin(), option->get_lnames().end());
  return names;
}

}  // namespace mixden::cli
