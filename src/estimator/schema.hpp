#pragma once

#include "data/encoder.hpp"
#include "data/na_watch.hpp"
#include "estimator/censoring.hpp"
#include "mixden/notice.hpp"

namespace mixden::detail {

/// How an estimator turns the rows of a table into numbers. Its methods throw DataError, with the place, for a bad
/// cell.
class Schema {
 public:
  Schema(EstimatorOptions options, Encoder encoder) : options_(std::move(options)), encoder_(std::move(encoder)) {}
  /// The schema that a model carries. The model must be an estimator's.
  static Schema of(const Model& model);
  void attach_to(Model& model) const;

  const EstimatorOptions& options() const { return options_; }
  const Encoder& encoder() const { return encoder_; }
  /// Empty unless the target is one of classes.
  const std::vector<std::string>& classes(std::size_t target) const { return encoder_.targets[target].labels; }
  /// The number of rows that make a block of moderate size once they are encoded and predicted.
  std::size_t block_rows() const;
  /// Opens a table, with what the reader of the training table was told as the defaults.
  std::unique_ptr<TableSource> open(const std::filesystem::path& path, const ReadOptions& options) const;

  /// Shows `visit` the rows in blocks whose size depends on the model alone; a table without rows gives one empty
  /// block. Afterwards it tells `notify` the reader's notes, and the notes on what `visit` counted in the tally.
  void for_each_block(TableSource& source, const Notify& notify,
                      const std::function<void(const Table& block, Tally& tally)>& visit) const;

  Tensor inputs(const Table& table, Tally* tally = nullptr) const;
  Observations observations(const Table& table, Tally* tally = nullptr) const;
  /// The rows that have a target.
  std::vector<std::size_t> observed_rows(const Table& table) const;
  std::vector<std::string> notes(const Tally& tally) const;
  /// The log-likelihood of what each row observed.
  static Tensor log_prob(const Model& model, const Tensor& inputs, const Observations& observed);

 private:
  EstimatorOptions options_;
  Encoder encoder_;
};

/// The columns that hold weights or groups, or say what is censored.
std::vector<std::string> side_columns(const EstimatorOptions& options);
Encoder::Request request_for(const EstimatorOptions& options);
/// Undefined if the options name no column of weights.
Tensor weights_of(const Table& table, const EstimatorOptions& options);

/// For each target, a list of labels. A usual mark of a missing cell, such as NA, counts as a class if it is in the
/// list.
using MarkedClasses = std::vector<std::vector<std::string>>;

/// Finds the MarkedClasses from the blocks of a table, before there is a model.
class ClassWatch {
 public:
  explicit ClassWatch(const EstimatorOptions& options) : options_(options) {}

  void add(const Table& block);
  MarkedClasses classes() const;
  /// The marks that further blocks could still show to be classes.
  MarkedClasses candidates() const;

 private:
  const EstimatorOptions& options_;
  std::vector<NaWatch> targets_;
};

/// The rows that have a target or, for a censored target, an upper bound.
std::vector<std::size_t> observed_rows(const Table& table, const EstimatorOptions& options,
                                       const MarkedClasses& classes);
/// The same, with the classes that this table alone shows.
std::vector<std::size_t> observed_rows(const Table& table, const EstimatorOptions& options);
std::string left_out_note(std::size_t without_target, std::size_t rows);
/// Throws DataError for a table that has no rows, or only some without a target.
[[noreturn]] void refuse_no_rows(const std::string& source, std::size_t without_target);

}  // namespace mixden::detail
