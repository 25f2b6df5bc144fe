#pragma once

#include <chrono>
#include <concepts>
#include <cstdint>
#include <initializer_list>
#include <limits>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "mixden/estimator.hpp"

namespace mixden {

/// One value of a row: a number, a text, a date or time, or `std::nullopt` or NaN for a missing value. A text is not
/// copied, so it must outlive the cell.
class Cell {
 public:
  /// In days since 1970 began: by the clock on the wall, and in universal time.
  struct Time {
    double local;
    double universal;
    bool has_zone = false;
  };
  /// A number keeps its type, which decides how it is spelt as a category.
  using Value = std::variant<double, float, std::int64_t, std::uint64_t, bool, std::string_view, Time>;

  Cell(std::nullopt_t /*missing*/) {}
  template <class T>
    requires std::is_arithmetic_v<T> && (!std::same_as<T, char>)
  Cell(T number) {
    if constexpr (std::same_as<T, bool> || std::same_as<T, float>) {
      value_ = number;
    } else if constexpr (std::floating_point<T>) {
      value_ = static_cast<double>(number);
    } else {
      value_ = std::conditional_t<std::is_signed_v<T>, std::int64_t, std::uint64_t>{number};
    }
  }
  template <std::convertible_to<std::string_view> T>
  Cell(const T& text) : value_(std::string_view(text)) {}

  /// Throws ArgumentError unless such a day exists.
  Cell(std::chrono::year_month_day day);
  /// A time on the same wall clock as the times in the training table.
  template <class Duration>
  Cell(std::chrono::local_time<Duration> time)
      : value_(Time{days(time.time_since_epoch()), days(time.time_since_epoch())}) {}
  /// An instant. The offset of its zone matters only to a model from release 1.0.
  template <class Duration>
  Cell(std::chrono::sys_time<Duration> time, std::chrono::minutes offset = {})
      : value_(Time{days(time.time_since_epoch() + offset), days(time.time_since_epoch()), true}) {}

  template <class T>
  Cell(const std::optional<T>& maybe) : Cell(maybe ? Cell(*maybe) : Cell(std::nullopt)) {}

  const Value& value() const { return value_; }

 private:
  static double days(std::chrono::duration<double, std::chrono::days::period> span) { return span.count(); }

  Value value_ = std::numeric_limits<double>::quiet_NaN();
};

/// Makes one row of an estimator's input, for a Predictor, from cells in the caller's own order. It copies the
/// encoding, so it may outlive the estimator. Each thread needs its own.
///
///     md::RowEncoder row(estimator, {"species", "flipper_length", "hatched"});
///     workspace.mean(row({"Adelie", 181, std::nullopt}));
///
/// A cell means what it would in a Table that a program made. A number in a text has the decimal mark that the reader
/// of the training table was told. These cells are encoded without allocation: numbers, missing cells, known
/// categories, unseen ones in plain ASCII, and times as `chrono` values or as "2024-01-31 18:00:00". Other texts, such
/// as "$5", go through the table reader, which allocates.
class RowEncoder {
 public:
  /// The names are matched as a table's columns are. A name that is no feature is allowed, and its cell is ignored.
  /// Throws DataError if a feature is not among the names.
  RowEncoder(const Estimator& estimator, const std::vector<std::string>& names);
  RowEncoder(RowEncoder&&) noexcept;
  RowEncoder& operator=(RowEncoder&&) noexcept;
  ~RowEncoder();

  /// One cell for each name. The result is valid until the next call. Throws ShapeError for another number of cells,
  /// and DataError for one that its column cannot hold.
  Rows operator()(std::span<const Cell> cells);
  Rows operator()(std::initializer_list<Cell> cells) { return (*this)(std::span(cells.begin(), cells.size())); }

  /// Whether the last row had a category that was rare or unseen in training.
  bool met_unseen_category() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace mixden
