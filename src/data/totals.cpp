#include "data/totals.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <span>

#include "core/names.hpp"
#include "data/cells.hpp"

namespace mixden::detail {
namespace {

bool names_a_summary(std::string_view text) {
  constexpr std::array<std::string_view, 18> words{"sum",   "summe", "suma",   "somme", "gesamt", "totaal",
                                                   "итого", "всего", "合计",   "合計",  "all",    "average",
                                                   "avg",   "mean",  "median", "min",   "max",    "count"};
  const std::string key = name_key(text.substr(0, text.find(':')));
  return key.find("total") != std::string::npos || std::ranges::count(words, key) > 0;
}

/// Whether a row has a word such as "Total". If other rows have the word too, it is a category.
bool has_label(const Table& block, std::size_t row) {
  return std::ranges::any_of(block.columns(), [&](const Table::Column& column) {
    return names_a_summary(text_at(column, row)) && std::ranges::count(column.texts, column.texts[row]) == 1;
  });
}

/// Sums match only roughly, since the cells above were probably rounded when they were saved.
bool is_near(double shown, double exact, double tolerance) {
  return std::abs(shown - exact) < tolerance * std::abs(shown);
}

}  // namespace

void TotalsWatch::add(const Table& block, std::size_t rows) {
  sums_.resize(block.columns().size());
  for (std::size_t k = 0; k < sums_.size(); ++k) {
    Sum sum = sums_[k];
    sum.count += rows;
    for (const double value : std::span(block.columns()[k].values).first(rows)) {
      if (std::isnan(value)) [[unlikely]] {
        --sum.count;
        continue;
      }
      sum.total += value;
      sum.largest = std::max(sum.largest, std::abs(value));
    }
    sums_[k] = sum;
  }
}

std::size_t TotalsWatch::summary_rows(const Table& block) {
  constexpr std::size_t most = 6;
  if (block.rows() == 0) return 0;
  std::size_t labelled = 0;
  while (labelled < std::min(most, block.rows()) && has_label(block, block.rows() - labelled - 1)) ++labelled;
  const std::size_t first = block.rows() - std::max<std::size_t>(labelled, 1);
  add(block, first);
  for (std::size_t row = first; row < block.rows(); ++row) {
    if (sums_up(block, row, labelled > 0)) return block.rows() - first;
  }
  return 0;
}

bool TotalsWatch::sums_up(const Table& block, std::size_t row, bool is_labelled) const {
  // A row without a label must be beyond chance: at least half of its numbers are sums; two are, or one is over many
  // rows; and one is larger than a series that doubles would give.
  constexpr std::size_t many_rows = 10;
  int numbers = 0;
  int matches = 0;
  bool stands_out = false;
  bool is_long = false;
  for (std::size_t k = 0; k < sums_.size(); ++k) {
    const auto [total, largest, count] = sums_[k];
    const double last = block.columns()[k].values[row];
    if (std::isnan(last) || count < 2) continue;
    if (is_labelled && (is_near(last, total, 1e-2) || is_near(last, total / static_cast<double>(count), 1e-3)))
      return true;
    ++numbers;
    if (!is_near(last, total, 1e-3)) continue;
    ++matches;
    stands_out |= std::abs(last) > 2.001 * largest;
    is_long |= count >= many_rows;
  }
  return stands_out && 2 * matches >= numbers && (matches > 1 || is_long);
}

}  // namespace mixden::detail
