#pragma once

#include <chrono>
#include <concepts>
#include <initializer_list>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "mixden/estimator.hpp"

namespace mixden {

/// One value of a row: a number, a text, a date or time, or `std::nullopt` or NaN for a missing one. It does not own a
/// text.
class Cell {
 public:
  /// In days since 1970 began.
  struct Time {
    double days;
  };

  Cell(std::nullopt_t /*missing*/) {}
  template <class T>
    requires std::is_arithmetic_v<T>
  Cell(T number) : value_(static_cast<double>(number)) {}
  template <std::convertible_to<std::string_view> T>
  Cell(const T& text) : value_(std::string_view(text)) {}
  /// By the clock on the wall, as in a table whose times name no zone.
  template <class Clock, class Duration>
    requires std::same_as<Clock, std::chrono::system_clock> || std::same_as<Clock, std::chrono::local_t>
  Cell(std::chrono::time_point<Clock, Duration> time)
      : value_(Time{std::chrono::duration<double, std::chrono::days::period>(time.time_since_epoch()).count()}) {}
  /// Throws ArgumentError unless such a day exists.
  Cell(std::chrono::year_month_day day);
  template <class T>
  Cell(const std::optional<T>& maybe) : Cell(maybe ? Cell(*maybe) : Cell(std::nullopt)) {}

  const std::variant<double, std::string_view, Time>& value() const { return value_; }

 private:
  std::variant<double, std::string_view, Time> value_ = NAN;
};

/// Makes one row of an estimator's input, for a Predictor, from cells in the caller's own order. It has its own copy of
/// the encoding and serves one thread.
///
///     md::RowEncoder row(estimator, {"species", "flipper_length", "hatched"});
///     workspace.mean(row({"Adelie", 181, std::nullopt}));
///
/// A cell means what it would in a table. Numbers, missing cells, known categories, unseen ones in plain ASCII, and
/// times as `chrono` values or as "2024-01-31 18:00:00" make no allocation. Other texts, such as "$5", go through the
/// table's reader, which does.
class RowEncoder {
 public:
  /// The names are matched as a table's are. Those that are no features are allowed, and their cells unread. Throws
  /// DataError if a feature is not among them.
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
