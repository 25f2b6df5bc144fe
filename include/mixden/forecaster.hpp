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

/// docs/forecasting.md says what the table must hold.
struct ForecasterOptions {
  /// The column of numbers to forecast.
  std::string target{};
  /// A column of dates or whole numbers.
  std::string time{};
  /// The column that tells the series apart. Empty for a single series.
  std::string series{};
  /// How many steps ahead.
  int horizon = 0;
  /// The steps in a season; 1 means none. If 0, it follows from the times, or from the values if those are not dates.
  int season = 0;
  /// The columns that are known ahead, such as a price. Of all others a forecast sees only the past.
  std::vector<std::string> known{};
  /// These are as in EstimatorOptions, and concern the other columns.
  std::vector<std::string> features{};
  std::vector<std::string> ignore{};
  std::vector<std::string> categorical{};
  std::vector<std::string> missing{};
  std::vector<std::string> not_missing{};
  /// If empty, or 0, these are as the manual says. An epoch draws as many rows as there are values, from 25,000 to
  /// 200,000.
  std::vector<int> hidden{};
  int ensemble = 0;
  int epochs = 0;
  int batch_size = 0;
  double learning_rate = 0;
  std::uint64_t seed = 0;
};

struct ForecastOptions {
  std::vector<double> quantiles{0.05, 0.5, 0.95};
  /// At most the model's, which 0 stands for.
  int horizon = 0;
  /// If not 0, the result is so many draws of each series' whole future, in place of means and quantiles.
  int paths = 0;
  /// Whether the result is for each series' sum over the horizon, in place of each step.
  bool total = false;
  std::uint64_t seed = 0;
  /// Hears what the table lacked.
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
/// Before a fit, all that needs the model throws ArgumentError. A table that cannot serve is a DataError.
///
///     md::Forecaster forecaster({.target = "units", .time = "month", .series = "shop", .horizon = 12});
///     forecaster.fit(sales);
///     forecaster.forecast(sales, {.quantiles = {0.1, 0.9}}).column("units_q0.9").numbers;
class Forecaster {
 public:
  explicit Forecaster(ForecasterOptions options);

  /// Trains a new model. If that fails, the forecaster keeps the one it had. The run takes no validation table and no
  /// cluster.
  History fit(const Table& table, const EstimatorRun& run = {});

  /// The steps that follow each series of the table, which need not be one of those of the fit. The columns are the
  /// series, the time, and `y_mean`, `y_stddev`, `y_q0.05` and so on for the target `y`; with paths, `path` and `y`. A
  /// date is text, in the form of ISO 8601.
  Predictions forecast(const Table& table, const ForecastOptions& options = {}) const;
  /// The same, a few series at a time.
  void forecast(const Table& table, const ForecastOptions& options, const TakePredictions& take) const;

  /// As `Estimator::open_table`.
  std::unique_ptr<TableSource> open_table(const std::filesystem::path& path, const ReadOptions& options = {}) const;
  /// A line for each column: the kind of target, the step and seasons that were found, and how the others are used.
  std::vector<std::string> describe_columns() const;

  const ForecasterOptions& options() const { return options_; }
  /// It takes the summary of one window, which is not public. Its history and its weights are.
  const Model& model() const;

  void save(const std::filesystem::path& path) const;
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
