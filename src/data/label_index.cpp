#include "data/label_index.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "core/text.hpp"
#include "data/cells.hpp"

namespace mixden::detail {

namespace {

constexpr std::array<std::string_view, 3> true_spellings{"true", "True", "TRUE"};
constexpr std::array<std::string_view, 3> false_spellings{"false", "False", "FALSE"};

}  // namespace

std::optional<bool> truth_of(std::string_view label) {
  if (std::ranges::count(true_spellings, label) > 0) return true;
  return std::ranges::count(false_spellings, label) > 0 ? std::optional(false) : std::nullopt;
}

LabelIndex::LabelIndex(const ColumnCode& code) : code_(code) {
  for (std::size_t k = 0; k < code.labels.size(); ++k) {
    by_spelling_.emplace(code.labels[k], k);
    const std::optional<double> value = parse_number(code.labels[k], '.');
    // Where spellings were merged, a label that kept its own was not read as a number.
    if (value && (!code.merges_spellings || code.labels[k] == fmt::format("{}", *value))) by_value_.emplace(*value, k);
  }
  // Programs spell true and false in several ways, and some write 1 and 0.
  for (std::size_t k = 0; k < code.labels.size() && !code.merges_spellings; ++k) {
    const std::optional<bool> truth = truth_of(code.labels[k]);
    if (!truth) continue;
    for (const std::string_view spelling : *truth ? true_spellings : false_spellings) by_spelling_.emplace(spelling, k);
    if (const double value = *truth ? 1 : 0; !by_value_.contains(value)) by_value_.emplace(value, k);
  }
}

std::optional<std::size_t> LabelIndex::index_of(std::string_view label) const {
  const auto found = by_spelling_.find(label);
  return found == by_spelling_.end() ? std::nullopt : std::optional(found->second);
}

LabelIndex::Match LabelIndex::find(const Table& table, const Table::Column& column, std::size_t row) const {
  Match match{label_at(column, row, code_.labels), std::nullopt};
  match.index = index_of(match.label);
  const double value = column.values[row];
  if (match.index || std::isnan(value)) return match;
  // Arrow's booleans have their numbers too, and find the categories 0 and 1.
  const bool is_boolean = truth_of(match.label).has_value();
  // A whole number too long for float64 goes by its digits; where spellings were merged, only a positive one did.
  const bool has_digits = !is_boolean && !text_at(column, row).empty() && !(code_.merges_spellings && value < 0);
  if (has_digits) return match;
  const bool is_padded_fraction = value != std::floor(value) && !spelling_at(column, row).empty();
  if (!(is_boolean || is_number(match.label)) || (is_padded_fraction && !code_.merges_spellings)) return match;
  const auto [first, end] = indices_of(value);
  if (first == end) return match;
  if (const auto second = std::next(first); second != end) {
    reject_cell(table, column, row,
                fmt::format("{} could be the category \"{}\" or \"{}\"; give it as a text, spelt as in training",
                            printable(match.label), printable(code_.labels[first->second]),
                            printable(code_.labels[second->second])));
  }
  match.index = first->second;
  return match;
}

}  // namespace mixden::detail
