// The commands for tables of series.
#include <algorithm>

#include "cli/commands.hpp"
#include "cli/hdf5_watch.hpp"
#include "cli/output.hpp"
#include "cli/table_output.hpp"
#include "mixden/report.hpp"

namespace mixden::cli {

bool wants_forecaster(const TrainingArguments& arguments) {
  const ForecasterOptions defaults;
  return std::ranges::any_of(describe_forecaster_options(), [&](const ForecasterOptionDescription& option) {
    return std::visit([&](auto field) { return arguments.forecaster.*field != defaults.*field; }, option.field);
  });
}

ForecasterOptions forecaster_options(const TrainingArguments& arguments) {
  const EstimatorOptions& given = arguments.estimator;
  ForecasterOptions options = arguments.forecaster;
  if (options.horizon == 0) throw UsageError("--horizon is required for a forecast");
  if (given.time.empty()) throw UsageError("--horizon needs --time");
  if (given.targets.size() != 1) throw UsageError("a forecast has one --target; put several in rows, under --series");
  options.target = given.targets[0];
  for (const ForecasterOptionDescription& option : describe_forecaster_options()) {
    const auto copy = [&]<class T>(T ForecasterOptions::* to) {
      if (const auto* from = std::get_if<T EstimatorOptions::*>(&option.shared->field)) options.*to = given.**from;
    };
    if (option.shared) std::visit(copy, option.field);
  }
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
  const ForecasterOptions options = forecaster_options(arguments);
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
  if (!arguments.report.empty()) result.save(arguments.report);
  if (!output) return 0;
  output->write(result.forecasts);
  output->finish();
  return 0;
}

}  // namespace mixden::cli
