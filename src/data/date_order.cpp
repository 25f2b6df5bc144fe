#include "data/date_order.hpp"

#include "data/dates.hpp"

namespace mixden::detail {

void DateOrder::settle(Table::Column& column) {
  if (column.day_first || is_too_late_) return;
  bool has_ambiguous = false;
  for (auto text = column.texts.begin(); !day_first_ && text != column.texts.end(); ++text) {
    if (!may_depend_on_order(*text)) continue;
    const std::optional<Moment> day_first = parse_date(*text, true);
    const std::optional<Moment> month_first = parse_date(*text, false);
    if (day_first.has_value() != month_first.has_value()) day_first_ = day_first.has_value();
    has_ambiguous |= day_first != month_first;
  }
  is_too_late_ = has_ambiguous && !day_first_;
  column.day_first = day_first_;
}

}  // namespace mixden::detail
