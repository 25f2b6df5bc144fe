#pragma once

#include <cmath>
#include <optional>
#include <string>
#include <vector>

#include "data/zone_clock.hpp"
#include "mixden/table.hpp"

namespace mixden::detail {

/// Counts of the unusual cells that encoding met in one column.
struct Oddities {
  std::size_t missing = 0;
  /// Categories that have no code of their own.
  std::size_t unseen = 0;
  std::string first_unseen;
  /// Numbers and times well beyond those of training.
  std::size_t outside = 0;
};

/// What a model is given for a missing number, since its inputs must be finite.
inline constexpr double gap_mark = -1e300;

/// How the cells of one column become numbers. docs/format.md describes each field.
struct ColumnCode {
  enum class Kind { number, date, category };

  std::string name;
  Kind kind = Kind::number;
  /// What stands in for a missing number or time: `gap_mark`, or in revision 0 the mean. If it is NaN, a missing cell
  /// is an error.
  double fill = NAN;
  /// In revision 0: whether a last input is 1 for a missing number or time.
  bool has_indicator = false;
  /// Of a date: the cycles, in days, that each get a sine and a cosine after the time itself.
  std::vector<double> periods{};
  std::optional<bool> day_first{};
  /// The categories or classes. Among categories, the empty one is for missing cells.
  std::vector<std::string> labels{};
  /// In revision 0: the share of the training rows that each category had, and then that of the rare ones if they are
  /// pooled.
  std::vector<double> shares{};
  /// Whether numbers of one value are one category, however they are spelt.
  bool merges_spellings = false;
  /// The currency sign, percent sign or unit of measure that the training rows' numbers had.
  std::string unit{};
  /// Whether some training value is beyond ±1, so that the values cannot be fractions of 1.
  bool exceeds_one = false;
  /// Whether `day_first` is only what the training file showed, so that another file must show its own.
  bool is_order_shown = false;
  /// Whether a number among the dates counts days as a spreadsheet does.
  bool takes_serials = false;
  /// Whether each category has an input of its own, as in models of revision 0. Otherwise one input holds its index.
  bool is_one_hot = false;
  /// The range of the numbers or times that the model was trained on.
  double least = -INFINITY;
  double most = INFINITY;
  /// Absent in revision 0, which reads each time by the clock of its own zone.
  std::optional<ZoneClock> clock{};

  /// The number of inputs that the column gives as a feature.
  int width() const;
  bool pools_rare() const { return shares.size() > labels.size(); }

  /// Whether a number or time is beyond the range of training by more than a tenth of its width.
  bool is_outside(double value) const { return std::max(least - value, value - most) > 0.1 * (most - least); }
  /// Whether a time has an offset though the training times named no zone, so that the model cannot place it on their
  /// clock.
  bool lacks_clock_for(const Moment& moment) const {
    return clock && clock->instants.empty() && moment.local != moment.universal;
  }

  /// Each writes the `width()` numbers of one cell. A category without an index is rare or unseen.
  void write_gap(double* to) const;
  void write_number(double value, double* to) const;
  void write_moment(const Moment& given, double* to) const;
  void write_category(std::optional<std::size_t> index, double* to) const;

  /// Parses a cell as a date, in the zone that the cell names. Throws DataError if it is no date, or an ambiguous one.
  Moment moment_at(const Table& table, const Table::Column& column, std::size_t row) const;

  /// Writes `width()` numbers for each row, with rows `stride` apart. Throws DataError for a cell of the wrong kind.
  void encode_feature(const Table& table, double* to, std::size_t stride, Oddities& oddities) const;
  /// Writes the number or the index of the class, and NaN for a missing cell.
  void encode_target(const Table& table, double* to, std::size_t stride, Oddities& oddities) const;

  /// Says what the column holds, such as "3 categories: …".
  std::string describe(bool as_target) const;
};

inline constexpr std::string_view no_clock_cause =
    "has a time zone, but the times of training had none; give it without one, by the clock that those followed";

inline constexpr double days_in_year = 365.2425;

}  // namespace mixden::detail
