#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "mixden/predictions.hpp"

namespace mixden {

namespace detail {
struct ForecastDesign;
}

/// `target`, `time` and `horizon` are required. docs/forecasting.md says what the table must hold.
struct ForecasterOptions {
  /// The column of numbers to forecast.
  std::string target{};
  /// A column of dates or whole numbers.
  std::string time{};
  /// The column that tells the series apart. Empty for a single series.
  std::string series{};
  /// How many steps ahead to forecast.
  int horizon = 0;
  /// The steps in a season; 1 means none. If 0, it follows from the times, or from the values if those are not dates.
  int season = 0;
  /// The columns that are known ahead, such as a price. Of all others a forecast sees only the past.
  std::vector<std::string> known{};
  /// The next five are as in EstimatorOptions. The first three concern the columns besides target, time and series.
  std::vector<std::string> features{};
  std::vector<std::string> ignore{};
  std::vector<std::string> categorical{};
  std::vector<std::string> missing{};
  std::vector<std::string> not_missing{};
  /// Left empty or 0, the next five give three layers of 64, six networks, 20 epochs, batches of 256 and a rate that
  /// suits the widths. An epoch draws as many training rows as the table has values, but from 25,000 to 200,000.
  std::vector<int> hidden{};
  int ensemble = 0;
  int epochs = 0;
  int batch_size = 0;
  double learning_rate = 0;
  std::uint64_t seed = 0;
};

struct ForecastOptions {
  std::vector<double> quantiles{0.05, 0.5, 0.95};
  /// The levels of central intervals, whose ends follow the quantiles, as in "units_low0.9" and "units_high0.9".
  std::vector<double> intervals{};
  /// How many steps to give: at most the horizon of the fit, and all of it if 0.
  int horizon = 0;
  /// If not 0, the result is so many draws of each series' whole future, in place of means and quantiles.
  int paths = 0;
  /// Whether the result is for each series' sum over the horizon, in place of each step.
  bool total = false;
  /// For the paths, and for the quantiles of a total, which come from paths.
  std::uint64_t seed = 0;
  /// Hears of absent rows, unseen categories, and series that are new or end early.
  Notify notify{};
};

/// Both throw ArgumentError for options that no table could suit.
void validate(const ForecasterOptions& options);
void validate(const ForecastOptions& options);

/// One field of ForecasterOptions, as OptionDescription is one of EstimatorOptions. The tool's flags, the saved form
/// and Python's binding follow from these.
struct ForecasterOptionDescription {
  template <class... T>
  using MemberOf = std::variant<T ForecasterOptions::*...>;
  using Field = MemberOf<int, std::uint64_t, double, std::string, std::vector<int>, std::vector<std::string>>;

  /// The field's name, which is also its key in a file.
  std::string_view name;
  Field field;
  /// The estimator's option whose flag and limits this one shares. Null if only a forecaster has the option.
  const OptionDescription* shared = nullptr;
  /// What stands for the value in the tool's help, and the text there. If empty, those of `shared` serve.
  std::string_view form{};
  std::string_view help{};
};

std::span<const ForecasterOptionDescription> describe_forecaster_options();

/// One model of many series, which predicts the next steps of each from its past. `mixden fit --horizon` is this class.
/// Before a fit, every call that needs the model throws ArgumentError. A table that cannot serve is a DataError.
///
///     md::Forecaster forecaster({.target = "units", .time = "month", .series = "shop", .horizon = 12});
///     forecaster.fit(sales);
///     forecaster.forecast(sales, {.quantiles = {0.1, 0.9}}).column("units_q0.9").numbers;
class Forecaster {
 public:
  explicit Forecaster(ForecasterOptions options);

  /// Trains a new model. If that fails, the forecaster keeps the one it had. Throws ArgumentError if `run` has a
  /// validation table or a cluster.
  History fit(const Table& table, const EstimatorRun& run = {});

  /// The steps that follow each series of the table, including series that the fit never saw. The columns are the
  /// series, the time, and `y_mean`, `y_stddev`, `y_q0.05` and so on for the target `y`; with paths, `path` and `y`.
  /// Times that the table has as numbers stay numbers, and other dates are texts in the form of ISO 8601.
  Predictions forecast(const Table& table, const ForecastOptions& options = {}) const;
  /// Hands the same rows to `take`, a few series at a time.
  void forecast(const Table& table, const ForecastOptions& options, const TakePredictions& take) const;

  /// As `mixden::open_table`, but what the options and the file leave open is as for the training table.
  std::unique_ptr<TableSource> open_table(const std::filesystem::path& path, const ReadOptions& options = {}) const;
  /// A line for each column: the kind of target, the step and seasons that were found, and how the others are used.
  std::vector<std::string> describe_columns() const;

  const ForecasterOptions& options() const { return options_; }
  /// For its history and its weights. Its input is a private summary of a series' past, so predict with `forecast`.
  const Model& model() const;

  void save(const std::filesystem::path& path) const;
  /// Throws FileError if the file is damaged, or holds no forecaster.
  static Forecaster load(const std::filesystem::path& path);

 private:
  const detail::ForecastDesign& design() const;
  void adopt(const Model& model);

  ForecasterOptions options_;
  std::optional<Model> model_;
  std::shared_ptr<const detail::ForecastDesign> design_;
};

/// Whether a Forecaster made this model, such as one from `mixden::load`.
bool is_forecaster(const Model& model);

}  // namespace mixden
