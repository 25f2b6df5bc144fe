#include "mixden/forecaster.hpp"

#include "core/fail.hpp"
#include "data/sources.hpp"
#include "estimator/saved_fields.hpp"
#include "forecast/fitting.hpp"
#include "forecast/forecast_table.hpp"
#include "mixden/checkpoint.hpp"
#include "mixden/fit.hpp"

namespace mixden {

using namespace detail;

Forecaster::Forecaster(ForecasterOptions options) : options_(std::move(options)) { validate(options_); }

History Forecaster::fit(const Table& table, const EstimatorRun& run) {
  adopt(fit_forecaster(options_, table, run));
  return history_of(*model_);
}

Predictions Forecaster::forecast(const Table& table, const ForecastOptions& options) const {
  Predictions all;
  forecast(table, options, [&](const Predictions& block) {
    all.rows += block.rows;
    all.columns.resize(block.columns.size());
    for (auto column = all.columns.begin(); const Predictions::Column& more : block.columns) {
      column->name = more.name;
      column->arrow_format = more.arrow_format;
      column->numbers.insert(column->numbers.end(), more.numbers.begin(), more.numbers.end());
      column->texts.insert(column->texts.end(), more.texts.begin(), more.texts.end());
      ++column;
    }
  });
  return all;
}

void Forecaster::forecast(const Table& table, const ForecastOptions& options, const TakePredictions& take) const {
  validate(options);
  forecast_table(design(), model(), table, options, take);
}

std::unique_ptr<TableSource> Forecaster::open_table(const std::filesystem::path& path,
                                                    const ReadOptions& options) const {
  Remembered remembered{design().encoder.told, {options_.target, options_.time}};
  remembered.told.missing = options_.missing;
  return open_remembering(path, options, remembered);
}

std::vector<std::string> Forecaster::describe_columns() const { return design().describe_columns(); }

const Model& Forecaster::model() const {
  if (!model_) fail<ArgumentError>("the forecaster has not been fitted");
  return *model_;
}

const ForecastDesign& Forecaster::design() const {
  model();
  return *design_;
}

void Forecaster::adopt(const Model& model) {
  design_ = std::make_shared<ForecastDesign>(ForecastDesign::of(model).value());
  model_ = model;
}

void Forecaster::save(const std::filesystem::path& path) const { mixden::save(path, model()); }

Forecaster Forecaster::load(const std::filesystem::path& path) {
  const Model model = mixden::load(path);
  try {
    const std::optional<ForecastDesign> design = ForecastDesign::of(model);
    if (!design) fail<DataError>("its model is no forecaster; fit one with --horizon");
    Forecaster forecaster(design->options);
    forecaster.adopt(model);
    return forecaster;
  } catch (const Error& error) {
    fail<FileError>("cannot load {}: {}", path.string(), error.what());
  }
}

bool is_forecaster(const Model& model) { return attached_json(model, forecaster_entry, "the design").has_value(); }

}  // namespace mixden
