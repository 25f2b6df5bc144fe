#include "data/na_watch.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "data/cells.hpp"

namespace mixden::detail {

void NaWatch::add(const Table::Column& column) {
  // Beside these words, NA means "no answer".
  constexpr std::array<std::string_view, 5> answers{"YES", "OK", "OFF", "DOWN", "OUT"};
  constexpr std::array<std::string_view, 3> regions{"APAC", "EMEA", "LATAM"};
  has_labels_ |= column.is_categorical || !column.texts.empty();
  has_na_ = has_na_ || std::ranges::any_of(column.spellings, [](const auto& spelt) { return spelt.second == "NA"; });
  for (std::size_t row = 0; !has_empty_ && row < column.values.size(); ++row)
    has_empty_ = is_missing(column, row) && spelling_at(column, row).empty();
  has_other_than_codes_ =
      has_other_than_codes_ || !std::ranges::all_of(column.values, [](double value) { return std::isnan(value); });
  for (auto text = column.texts.begin(); !has_other_than_codes_ && text != column.texts.end(); ++text) {
    has_other_than_codes_ = !std::ranges::all_of(*text, is_capital) || std::ranges::count(answers, *text) > 0;
    has_sibling_ |= text->size() == 2 || std::ranges::count(regions, *text) > 0;
  }
}

bool NaWatch::presumes_na() const { return has_na_ && is_among_codes() && std::ranges::count(named_, "NA") == 0; }

std::vector<std::string> NaWatch::with_na(bool has_named, bool has_na) const {
  std::vector<std::string> marks = has_named ? named_ : std::vector<std::string>();
  if (has_na) marks.emplace_back("NA");
  return marks;
}

}  // namespace mixden::detail
