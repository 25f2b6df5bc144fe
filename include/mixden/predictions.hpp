#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "mixden/estimator.hpp"

// The tables that `mixden predict` and `mixden sample` write. docs/cli.md names their columns.
namespace mixden {

namespace detail {
class PredictionFile;
}

struct PredictOptions {
  std::vector<double> quantiles{0.05, 0.5, 0.95};
  /// How many modes to give, the highest first.
  int modes = 0;
  /// The levels of central intervals and of highest-density regions. A calibrated model gives conformal ones. A target
  /// of classes gets a set of classes at each.
  std::vector<double> intervals{};
  std::vector<double> regions{};
  /// Whether to split an ensemble's deviation into noise and disagreement.
  bool uncertainty = false;
  /// Whether to add the log-density of each row's targets.
  bool log_prob = false;
  /// Columns of the table to copy: as they were spelt, if `ReadOptions::verbatim` names them.
  std::vector<std::string> carry{};
  /// Thresholds, each for the probability of a greater value.
  std::vector<double> above{};
  /// Levels, each for the mean of the quantiles above it.
  std::vector<double> shortfall{};
};

/// Throws ArgumentError for options that no model could suit.
void validate(const PredictOptions& options);

struct Predictions {
  /// Exactly one of a column's lists is filled, with an item for each row.
  struct Column {
    std::string name;
    /// NaN marks a value that is not there.
    std::vector<double> numbers{};
    std::vector<std::string> texts{};
    std::vector<std::vector<Interval>> regions{};
    /// Labels of classes, the likeliest first.
    std::vector<std::vector<std::string>> sets{};
    /// The type that the numbers or texts get in a Parquet file, as Arrow's C interface writes it: "l" for int64, "tdD"
    /// for a date, "tsu:UTC" for a timestamp. If it is empty, they are float64 or strings. A column without rows
    /// is one of numbers, unless this says "u" for texts, or "+l" for regions or sets.
    std::string arrow_format{};
  };

  std::size_t rows = 0;
  std::vector<Column> columns{};
  /// Each row's prediction. Absent in the tables of `sample_table`.
  std::optional<Distribution> distribution{};

  /// Throws ArgumentError, which lists the columns, if none has this name.
  const Column& column(const std::string& name) const;
};

/// Each row's mean, deviation, quantiles and so on, or for a target of classes their probabilities.
///
///     md::predict_table(estimator, table, {.intervals = {0.9}}).column("speed_low0.9").numbers;
Predictions predict_table(const Estimator& estimator, const Table& table, const PredictOptions& options = {});

/// Is given a long table block by block. A table without rows is one empty block.
using TakePredictions = std::function<void(const Predictions&)>;

/// The same table block by block, in memory that does not grow with the rows. `notify` is told the progress, and the
/// notes on reading and encoding the source.
void predict_table(const Estimator& estimator, TableSource& source, const PredictOptions& options,
                   const TakePredictions& take, const Notify& notify = {});

/// Gives `draws` draws for each row of the source, with the columns `row`, `draw` and the targets.
void sample_table(const Estimator& estimator, TableSource& source, std::size_t draws, std::uint64_t seed,
                  const TakePredictions& take, const Notify& notify = {});

/// Numbers have the fewest digits that read back the same. No text can run as a spreadsheet's formula.
std::string to_csv(const Predictions& predictions, bool with_header = true);

/// One object a line, with the row's distribution. `write` gets a few lines at a time, since each can be long.
void write_json_lines(const Predictions& predictions, const std::function<void(std::string_view)>& write);

/// Writes a table to a file, block by block. The path keeps what it held until `finish` has succeeded.
///
///     md::PredictionWriter writer("predictions.parquet");
///     md::predict_table(estimator, *source, {}, [&](const md::Predictions& block) { writer.write(block); });
///     writer.finish();
///
/// Each function throws FileError if the file cannot be written, or if Parquet is wanted and mixden-arrow is absent.
class PredictionWriter {
 public:
  enum class Form { csv, json_lines, parquet };
  /// Parquet if the name ends in .parquet, and otherwise CSV.
  static Form form_of(const std::filesystem::path& path);

  /// The form is `form_of(path)` unless one is given.
  explicit PredictionWriter(const std::filesystem::path& path, std::optional<Form> form = {});
  ~PredictionWriter();

  /// Throws ArgumentError if the columns differ from the first block's. After any error, the writer takes no more
  /// calls.
  void write(const Predictions& block);
  void finish();

 private:
  std::unique_ptr<detail::PredictionFile> file_;
};

}  // namespace mixden
