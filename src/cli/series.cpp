// The commands for tables of series.
#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "cli/commands.hpp"
#include "cli/hdf5_watch.hpp"
#include "cli/output.hpp"
#include "cli/table_output.hpp"
#include "mixden/report.hpp"

namespace mixden::cli {

bool serves_forecasts(const OptionDescription& option) {
  constexpr std::array<std::string_view, 13> names{"targets",     "time",          "features", "ignore", "categorical",
                                                   "missing",     "hidden",        "ensemble", "epochs", "batch_size",
                                                   "not_missing", "learning_rate", "seed"};
  return std::ranges::count(names, option.name) > 0;
}

ForecasterOptions forecaster_options(const TrainingArguments& arguments, const SeriesArguments& series) {
  const EstimatorOptions& given = arguments.estimator;
  if (series.horizon == 0) throw UsageError("--horizon is required for a forecast");
  if (given.time.empty()) throw UsageError("--horizon needs --time");
  if (given.targets.size() != 1) throw UsageError("a forecast has one --target; put several in rows, under --series");
  ForecasterOptions options{.target = given.targets[0],
                            .time = given.time,
                            .series = series.series,
                            .horizon = series.horizon,
                            .season = series.season,
                            .known = series.known,
                            .features = given.features,
                            .ignore = given.ignore,
                            .categorical = given.categorical,
                            .missing = given.missing,
                            .not_missing = given.not_missing,
                            .hidden = given.hidden,
                            .ensemble = given.ensemble,
                            .epochs = given.epochs,
                            .batch_size = given.batch_size,
                            .learning_rate = given.learning_rate,
                            .seed = given.seed};
  as_usage([&] { validate(options); });
  return options;
}

int forecast(const ForecastArguments& arguments) {
  ForecastOptions options = arguments.options;
  options.notify = print_notice;
  as_usage([&] { validate(options); });
  TableOutput output(arguments.output, {arguments.model, arguments.data});
  const Forecaster forecaster = watched(arguments.model, [&] { return Forecaster::load(arguments.model); });
  const Table table = read_and_tell(
      *watched_table(arguments.data, [&] { return forecaster.open_table(arguments.data, arguments.reading); }));
  as_usage([&] { forecaster.forecast(table, options, [&](const Predictions& block) { output.write(block); }); });
  output.finish();
  return 0;
}

int backtest(const BacktestArguments& arguments) {
  const ForecasterOptions options = forecaster_options(arguments, arguments.series);
  const std::vector<std::string> inputs{arguments.data, arguments.config};
  if (!arguments.report.empty()) {
    check_output(arguments.report, inputs);
    check_report_path(arguments.report);
  }
  if (is_same_file(arguments.output, arguments.report))
    throw UsageError("--output and --report must be different files");
  std::optional<TableOutput> output;
  if (!arguments.output.empty()) output.emplace(arguments.output, inputs);
  const Table table = read_and_tell(*open_watched_table(arguments.data, arguments.reading));
  const Backtest result = mixden::backtest(options, table,
                                           {.windows = arguments.windows,
                                            .progress = !arguments.quiet,
                                            .notify = arguments.quiet ? print_unless_chatter : print_notice});
  print(arguments.json ? to_json(result) + "\n" : to_string(result));
  if (!arguments.report.empty()) result.save_report(arguments.report);
  if (!output) return 0;
  output->write(result.forecasts);
  output->finish();
  return 0;
}

}  // namespace mixden::cli
