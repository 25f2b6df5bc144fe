#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "cli/usage.hpp"
#include "mixden/backtest.hpp"
#include "mixden/explanation.hpp"
#include "mixden/keras.hpp"
#include "mixden/predictions.hpp"

// What each subcommand does once its arguments are parsed. Each returns the exit status.
namespace mixden::cli {

/// What every command that trains is told.
struct TrainingArguments {
  std::string data;
  std::string config;
  ReadOptions reading;
  EstimatorOptions estimator;
  /// Only the options that an estimator lacks. `forecaster_options` adds the shared ones from `estimator`.
  ForecasterOptions forecaster;
  bool quiet = false;
};

struct FitArguments : TrainingArguments {
  std::string output;
  std::string checkpoint;
  bool resume = false;
  std::string log_dir;
  std::string validation;
  bool distributed = false;
};

struct CrossValidateArguments : TrainingArguments {
  int folds = 5;
  bool json = false;
};

struct BacktestArguments : TrainingArguments {
  int windows = 0;
  std::string report;
  std::string output;
  bool json = false;
};

struct ModelAndData {
  std::string model;
  std::string data;
  ReadOptions reading;
};

struct PredictArguments : ModelAndData {
  PredictOptions options;
  std::string output;
  bool json = false;
};

struct SampleArguments : ModelAndData {
  std::size_t draws = 1;
  std::uint64_t seed = 0;
  std::string output;
};

struct ForecastArguments : ModelAndData {
  ForecastOptions options;
  std::string output;
};

struct EvaluateArguments : ModelAndData {
  EvaluationOptions options;
  std::string report;
  bool json = false;
};

struct ExplainArguments : ModelAndData {
  ExplainOptions options;
  std::optional<std::size_t> row;
  bool json = false;
};

struct InspectArguments {
  std::string model;
  bool json = false;
};

struct ImportArguments {
  std::string keras_file;
  std::string layout;
  int components = 1;
  /// Its features are the columns that the network takes.
  KerasOrder order;
  std::vector<std::string> targets;
  std::string output;
};

struct ExportArguments {
  std::string model;
  std::string output;
  bool no_moments = false;
};

/// Whether any option that only a forecaster has was given.
bool wants_forecaster(const TrainingArguments& arguments);
/// Throws UsageError if the arguments do not describe a forecaster in full.
ForecasterOptions forecaster_options(const TrainingArguments& arguments);

/// The whole table. The reader's notes go to standard error.
Table read_and_tell(TableSource& source);
/// For --quiet: prints only notes and warnings.
void print_unless_chatter(const Notice& notice);

/// `cluster` is null without --distributed.
int fit(const FitArguments& arguments, Cluster* cluster);
int cross_validate(const CrossValidateArguments& arguments);
int predict(const PredictArguments& arguments);
int sample(const SampleArguments& arguments);
int forecast(const ForecastArguments& arguments);
int backtest(const BacktestArguments& arguments);
int evaluate(const EvaluateArguments& arguments);
int explain(const ExplainArguments& arguments);
int inspect(const InspectArguments& arguments);
int import_model(const ImportArguments& arguments);
int export_model(const ExportArguments& arguments);
int query();

}  // namespace mixden::cli
