#include <algorithm>

#include "core/fail.hpp"
#include "forecast/window.hpp"
#include "mixden/forecaster.hpp"

namespace mixden {

using namespace detail;

namespace {

/// The options that a forecaster shares with an estimator, so that the estimator's checks serve both.
EstimatorOptions shared_options(const ForecasterOptions& options) {
  EstimatorOptions shared{.targets = {options.target}};
  for (const ForecasterOptionDescription& option : describe_forecaster_options()) {
    const auto copy = [&]<class T>(T ForecasterOptions::* from) {
      if (const auto* to = std::get_if<T EstimatorOptions::*>(&option.shared->field)) shared.** to = options.*from;
    };
    if (option.shared) std::visit(copy, option.field);
  }
  return shared;
}

}  // namespace

// A new option needs its field and a row here. A file that lacks it gets its default.
std::span<const ForecasterOptionDescription> describe_forecaster_options() {
  using Options = ForecasterOptions;
  const auto as = [](std::string_view name) {
    return &*std::ranges::find(describe_options(), name, &OptionDescription::name);
  };
  // clang-format off
  static const std::vector<ForecasterOptionDescription> table{
      {"target", &Options::target, as("targets"), "COL", "The column to forecast (required)"},
      {"time", &Options::time, as("time"), "COL", "The column of dates or whole numbers (required)"},
      {"horizon", &Options::horizon, nullptr, "N", "Forecast so many steps of --time ahead"},
      {"series", &Options::series, nullptr, "COL", "The column that tells the series apart, if there are several"},
      {"season", &Options::season, nullptr, "N", "The steps in a season, or 1 for none; by default from the times"},
      {"known", &Options::known, nullptr, "COLS", "Columns that are known ahead; of others only the past is used"},
      {"features", &Options::features, as("features")},
      {"ignore", &Options::ignore, as("ignore")},
      {"categorical", &Options::categorical, as("categorical"), "", "Features whose numbers are codes"},
      {"missing", &Options::missing, as("missing")},
      {"not_missing", &Options::not_missing, as("not_missing"), "", "Marks such as NA that are a category"},
      {"hidden", &Options::hidden, as("hidden"), "", "The widths of the hidden layers (default 64,64,64)"},
      {"ensemble", &Options::ensemble, as("ensemble"), "", "How many networks to train and mix (default 6)"},
      {"epochs", &Options::epochs, as("epochs"), "", "The length of the run (default 20)"},
      {"batch_size", &Options::batch_size, as("batch_size"), "", "The rows in a batch (default 256)"},
      {"learning_rate", &Options::learning_rate, as("learning_rate")},
      {"seed", &Options::seed, as("seed")},
  };
  // clang-format on
  return table;
}

void validate(const ForecasterOptions& options) {
  constexpr int longest_horizon = 100'000;
  if (options.target.empty()) fail<ArgumentError>("a forecaster needs a target");
  if (options.time.empty()) fail<ArgumentError>("a forecaster needs a column of times");
  require(options.horizon >= 1 && options.horizon <= longest_horizon, "horizon", options.horizon,
          fmt::format("from 1 to {}", longest_horizon));
  require(options.season >= 0 && options.season <= longest_season, "season", options.season,
          fmt::format("from 1 to {}", longest_season));
  validate(shared_options(options));
}

void validate(const ForecastOptions& options) {
  const auto check_levels = [](const std::vector<double>& levels, std::string_view name) {
    for (const double level : levels) {
      require(level > 0 && level < 1, name, level, "strictly between 0 and 1");
      require(std::ranges::count(levels, level) == 1, name, level, "given only once");
    }
  };
  check_levels(options.quantiles, "a quantile's level");
  check_levels(options.intervals, "an interval's level");
  if (options.paths > 0 && !options.intervals.empty()) fail<ArgumentError>("paths take the place of intervals");
  require(options.horizon >= 0, "horizon", options.horizon, "positive");
  require(options.paths >= 0, "paths", options.paths, "positive");
}

}  // namespace mixden
