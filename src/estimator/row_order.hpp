#pragma once

#include <unordered_map>

#include "data/encoder.hpp"
#include "mixden/estimator_options.hpp"

namespace mixden::detail {

/// The order in which a table's rows are held out. Each row has a *place*, and those with the highest go first. Rows
/// that depend on each other share a place, and no split parts them: a model would look better than it is if it were
/// scored on the twins of rows that it knows.
class RowOrder {
 public:
  /// Throws DataError if the column of times holds neither dates nor numbers.
  RowOrder(const EstimatorOptions& options, const Encoder& encoder, const Pass& pass);

  /// `first` is the number of the block's first row.
  std::vector<double> places(const Table& block, std::size_t first) const;
  /// If so, a fit may learn only from places before those that it is scored on.
  bool is_in_time() const { return is_in_time_; }
  /// What was made of the table, and the options that it seems to call for.
  const std::vector<std::string>& notes() const { return notes_; }

 private:
  /// The same for the rows of a group, and for copies.
  std::vector<std::uint64_t> units_of(const Table& block, std::size_t first) const;
  /// In time, or else by the rows' numbers.
  std::vector<double> own_places(const Table& block, std::size_t first) const;

  std::uint64_t key_;
  bool is_in_time_;
  std::string group_;
  std::optional<ColumnCode> time_;
  /// The features and targets, if rows that agree in them are copies.
  std::vector<std::string> copied_;
  /// The first row of each series and the end of the last, in a file that is sorted by series.
  std::vector<std::size_t> series_;
  /// In time, a group or a set of copies has the place of its latest row.
  std::unordered_map<std::uint64_t, double> latest_;
  std::vector<std::string> notes_;
};

/// The least place to hold out, so that those are as near `share` of the ascending places as ties allow. Unless all
/// places are one or the share is 0, which give ∞, either side has some.
double cut_for(const std::vector<double>& places, double share);

/// How many differ among the places, in any order.
std::size_t count_distinct(std::vector<double> places);

struct Fold {
  std::vector<std::size_t> kept;
  std::vector<std::size_t> held;
};

/// Cuts the rows into `pieces` by their places, or into as many as there are places, and gives a fold that holds out
/// each. In time, a fold keeps only earlier pieces, and the first piece has none.
std::vector<Fold> folds_of(const std::vector<double>& places, std::size_t pieces, bool is_in_time,
                           std::size_t most_folds = SIZE_MAX);

}  // namespace mixden::detail
