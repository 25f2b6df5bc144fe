#pragma once

#include <unordered_map>

#include "data/encoder.hpp"
#include "mixden/estimator_options.hpp"

namespace mixden::detail {

/// The order in which a table's rows are held out. Each row has a *place*, and the rows with the highest places are
/// held out first. Rows that depend on each other share a place, so no split parts them: a model would look better than
/// it is if it were scored on the twins of its training rows.
class RowOrder {
 public:
  /// Throws DataError if the column of times holds neither dates nor numbers.
  RowOrder(const EstimatorOptions& options, const Encoder& encoder, const Pass& pass);

  /// The place of each row of the block. `first` is the number of the block's first row within the table.
  std::vector<double> places(const Table& block, std::size_t first) const;
  /// Whether the places follow time. A fit may then learn only from places before those that it is scored on.
  bool is_in_time() const { return is_in_time_; }
  /// Notes for the user: how the rows are held out, and the options that the table seems to call for.
  const std::vector<std::string>& notes() const { return notes_; }

 private:
  /// A key for each row, which is the same within a group and among copies.
  std::vector<std::uint64_t> units_of(const Table& block, std::size_t first) const;
  /// Each row's place before groups and copies are joined: its time, its share of the way through its series, or its
  /// number.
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

/// The least place to hold out, so that the held-out rows are as near `share` of the ascending `places` as ties allow.
/// Both sides get some rows, unless all places are equal or the share is 0; the result is then ∞.
double cut_for(const std::vector<double>& places, double share);

/// The number of distinct values. They need not be sorted.
std::size_t count_distinct(std::vector<double> places);

struct Fold {
  std::vector<std::size_t> kept;
  std::vector<std::size_t> held;
};

/// Cuts the rows by their places into `pieces` pieces, or into one for each distinct place if those are fewer, and
/// gives a fold that holds out each piece. In time, a fold keeps only earlier pieces, so the first piece has no fold.
/// `most_folds` keeps the folds with the highest places.
std::vector<Fold> folds_of(const std::vector<double>& places, std::size_t pieces, bool is_in_time,
                           std::size_t most_folds = SIZE_MAX);

}  // namespace mixden::detail
