#pragma once

#include "core/notices.hpp"
#include "data/table_store.hpp"
#include "estimator/blueprint.hpp"
#include "estimator/row_order.hpp"
#include "estimator/schema.hpp"

namespace mixden::detail {

/// A table that an estimator trains on: read once, checked and encoded, in memory that does not grow with its rows.
class TrainingTable {
 public:
  struct Use {
    /// Whether rows may be held out to validate or calibrate on. If not, every row trains.
    bool holds_out = true;
    /// The schema of a model that is to train further. Without one, the columns are learnt from the table.
    std::optional<Schema> schema{};
    /// Rows of another table that the model must be able to score, so that their classes count too.
    const Table* scored = nullptr;
    /// Whether the options list the features only because an earlier fit sorted them.
    bool is_reordered = false;
  };

  /// Rows without any target, and those of weight 0, are dropped and counted.
  TrainingTable(TableSource& source, EstimatorOptions options, const EstimatorRun& run, Use use);

  /// The options, with the features that were chosen.
  const EstimatorOptions& options() const { return options_; }
  const Schema& schema() const { return *schema_; }
  /// The model in the file that the run resumes from, if any.
  const std::optional<Model>& resumed_model() const { return resumed_; }

  /// The number of rows that train or validate, which leaves out those that calibrate.
  std::size_t rows() const { return own_rows_; }
  /// Those rows, or a random sample of them if they do not fit in memory. The other samples below are limited likewise.
  const Examples& sample() const { return sample_; }
  const Study& study() const { return study_; }
  /// The counts in all rows that train.
  const CategoryCounts& counts() const { return *counts_; }
  std::size_t training_rows() const { return training_rows_; }
  bool is_in_time() const { return order_ && order_->is_in_time(); }
  /// Empty if there is no validation.
  const Examples& validation_sample() const { return validation_; }
  /// Whether the validation rows are enough to set the widening by.
  bool has_rows_to_widen_by() const { return count_distinct(validation_.places) >= (run_.validation ? 50 : 300); }
  const Examples& calibration_sample() const { return calibration_; }

  /// Trains on all the rows that are not held out, or in a cluster on this rank's share of them.
  History fit(Model& model, FitOptions plan);

 private:
  enum class Role : char { training, validation, calibration };
  class Stream;

  void take_earlier_columns();
  void adopt(Encoder encoder);
  void assign_roles();
  void split_as_saved();
  Role role(std::size_t row) const;
  bool is_given_to_fit(std::size_t row) const { return saved_split_ ? !is_calibrating_[row] : is_training_[row]; }
  void learn_columns(const Table* scored, bool is_reordered);
  void draw_samples();
  /// Copies the study's ranges into the encoder, so that it can report cells beyond them.
  void record_ranges();
  void read_validation(TargetFacts& facts);
  /// With a tally, it checks the targets too.
  Examples encode(const Table& block, Tally* tally) const;
  Pass pass(const std::string& task);

  EstimatorOptions options_;
  const EstimatorRun& run_;
  Notices notices_{run_.notify, run_.progress};
  std::optional<Model> resumed_;
  TableStore store_;
  std::optional<Schema> schema_;
  /// Whether the columns were learnt from this table.
  bool is_fresh_ = false;
  std::optional<RowOrder> order_;
  /// The validation split of a run from release 1.0, which `mixden::fit` applies for itself.
  std::optional<double> saved_split_;
  std::size_t own_rows_ = 0;
  std::size_t training_rows_ = 0;
  std::vector<bool> is_training_;
  std::vector<bool> is_calibrating_;
  Examples sample_;
  Study study_;
  std::optional<CategoryCounts> counts_;
  Examples validation_;
  Examples calibration_;
};

}  // namespace mixden::detail
