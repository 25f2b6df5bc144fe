#pragma once

#include "data/encoder.hpp"
#include "forecast/dependence.hpp"
#include "forecast/time_grid.hpp"
#include "mixden/forecaster.hpp"

namespace mixden::detail {

/// How a column other than the target reaches a forecast.
struct Covariate {
  enum class Role { constant, known, past };

  Role role = Role::past;
  /// For a column of numbers, the network sees (x − centre) / scale.
  double centre = 0;
  double scale = 1;
};

/// All that a forecaster learns besides its weights. It travels inside the model, so every checkpoint is whole.
struct ForecastDesign {
  ForecasterOptions options;
  ColumnCode time{};
  TimeGrid grid{};
  /// Its features are the covariates.
  Encoder encoder{};
  std::vector<Covariate> covariates{};
  /// In steps. Where there is none, `season` is 1 and `long_season` 0.
  int season = 1;
  int long_season = 0;
  /// The lengths in days of the calendar's cycles that the training rows went round twice.
  std::vector<double> cycles{};
  /// Whether this held for every value of the target in training.
  bool is_whole = false;
  bool is_non_negative = false;
  /// The median over the series of their mean absolute value.
  double typical_size = 1;
  /// A hash of the training series, so that a run cannot resume on other data.
  std::string digest{};

  /// From the trial fit: the factor on every forecast's normal scores, and the correlation between steps.
  double widening = 1;
  Dependence dependence{};

  void attach_to(Model& model) const;
  /// Absent for a model that no forecaster built. Throws DataError if it is damaged.
  static std::optional<ForecastDesign> of(const Model& model);
  Json to_json() const;

  std::vector<std::string> describe_columns() const;
};

}  // namespace mixden::detail
