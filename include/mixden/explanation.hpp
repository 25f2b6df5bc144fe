#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "mixden/estimator.hpp"

// What drives an estimator's predictions. It describes the model, which need not show what causes what.
namespace mixden {

struct ExplainOptions {
  /// The target whose centre, spread and tail are meant. If empty, the first.
  std::string target{};
  /// The probability of the quantile that stands for the tail.
  double quantile = 0.99;
  /// Seeds the choice of the sampled rows.
  std::uint64_t seed = 0;
  /// Is told the progress, and the notes on reading and encoding the table.
  Notify notify{};
};

/// Throws ArgumentError for options that no model could suit.
void validate(const ExplainOptions& options);

/// Three aspects of a prediction, or changes in them.
struct Aspects {
  double centre = 0;
  double spread = 0;
  /// A high quantile. Absent for classes and angles.
  std::optional<double> tail{};
};

/// What the aspects of one target are, in words.
struct AspectNames {
  std::string target;
  /// For numbers, "mean" and "standard deviation"; or if those are not finite, "median" and "half width of the 68%
  /// interval".
  std::string centre;
  std::string spread;
  /// Such as "0.99 quantile"; empty if there is no tail.
  std::string tail;
};

/// The prediction when a feature is set to one value, as a mean over the rows.
struct CurvePoint {
  /// The feature's value as text, such as "2.5", "2024-01-31", "Sedan" or "(missing)".
  std::string label;
  /// The feature's value if it is a number, or a date in days since 1970. NaN otherwise.
  double value = 0;
  /// The share of the rows that the value stands for.
  double share = 0;
  /// For classes, the centre is the highest of the `probabilities`.
  Aspects aspects{};
  /// For a target of numbers, the quantiles at `Explanation::band_levels`.
  std::vector<double> quantiles{};
  /// For a target of classes, the probability of each of `Explanation::classes`.
  std::vector<double> probabilities{};
};

/// How one feature affects the predictions.
struct Driver {
  std::string name;
  /// How many nats the NLL of all targets rises by without the feature. Absent if the table has no targets.
  std::optional<double> score{};
  /// The standard error of `score`.
  double score_error = 0;
  /// The standard deviation of each aspect as the feature alone runs through its values, as a mean over the rows.
  Aspects effects{};
  /// Numbers and dates in ascending order, and categories from the commonest down.
  std::vector<CurvePoint> curve{};
  bool is_date = false;
};

struct Explanation {
  /// The most important first: by score, or without one by centre and spread together.
  std::vector<Driver> features;
  AspectNames names;
  /// The probabilities of the quantiles in the curves.
  std::vector<double> band_levels;
  /// The labels of the target's classes, if it has any.
  std::vector<std::string> classes;
  /// How many random rows the scores come from, and how many the effects and curves.
  std::size_t scored_rows = 0;
  std::size_t varied_rows = 0;
};

/// Measures how each feature affects the predictions, as `mixden explain` does. Give it rows that the model was not
/// trained on; it reads them once, and keeps a sample. Throws ArgumentError for an unknown target, and DataError if
/// there are no rows.
///
///     md::explain(estimator, md::read_table("test.csv")).features[0].effects.spread;
Explanation explain(const Estimator& estimator, const Table& table, const ExplainOptions& options = {});
Explanation explain(const Estimator& estimator, TableSource& source, const ExplainOptions& options = {});

/// A feature's part in the prediction for one row.
struct Contribution {
  std::string name;
  /// The feature's value in this row, spelt as CurvePoint::label is.
  std::string value;
  Aspects aspects{};
};

/// For each aspect, `typical` and all the contributions add up to `prediction`.
struct RowExplanation {
  std::size_t row = 0;
  /// Sampled Shapley values, the largest on the centre first.
  std::vector<Contribution> features;
  /// The mean prediction over random rows of the table.
  Aspects typical;
  Aspects prediction;
  /// For classes, the centre is the probability of the row's likeliest class.
  AspectNames names;
};

/// Why the prediction for one row, counted from 0, differs from those for the others. Throws as `explain` does, and
/// ArgumentError if there is no such row.
RowExplanation explain_row(const Estimator& estimator, const Table& table, std::size_t row,
                           const ExplainOptions& options = {});
RowExplanation explain_row(const Estimator& estimator, TableSource& source, std::size_t row,
                           const ExplainOptions& options = {});

/// The text that `mixden explain` prints, and the object that it writes with --json.
std::string to_string(const Explanation& explanation);
std::string to_json(const Explanation& explanation);
std::string to_string(const RowExplanation& explanation);
std::string to_json(const RowExplanation& explanation);

}  // namespace mixden
