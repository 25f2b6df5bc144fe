#include "data/totals.hpp"

#include <algorithm>
#include <cmath>

#include "data/cells.hpp"
#include "data/names.hpp"

namespace mixden::detail {

void TotalsWatch::add(const Table& block) {
  if (block.rows() == 0) return;
  sums_.resize(block.columns().size());
  largest_.resize(sums_.size());
  // One column can hold its own sum by chance, so it takes two, or one and a word.
  int matches = 0;
  bool is_labelled = false;
  for (std::size_t k = 0; k < sums_.size(); ++k) {
    const Table::Column& column = block.columns()[k];
    const auto count = [&](double value) {
      sums_[k] += std::isnan(value) ? 0 : value;
      largest_[k] = std::max(largest_[k], std::abs(value));
    };
    std::for_each(column.values.begin(), column.values.end() - 1, count);
    const double last = column.values.back();
    if (std::abs(last) > largest_[k] && std::abs(last - sums_[k]) < 1e-3 * std::abs(last)) ++matches;
    count(last);
    const std::string word = name_key(text_at(column, block.rows() - 1));
    is_labelled |= word.starts_with("sum") || word.find("total") != std::string::npos;
  }
  place_ = matches >= (is_labelled ? 1 : 2) ? block.place(block.rows() - 1) : "";
}

}  // namespace mixden::detail
