#pragma once

#include <string>
#include <string_view>

#include "cli/commands.hpp"

namespace mixden::cli {

/// Cuts the arguments of options such as --target and --missing into their items. A comma stays within an item if a
/// backslash comes before it, or if the table's first rows show that it belongs there. Throws UsageError if a mark
/// such as -999,9 could be one item or two.
void cut_lists(TrainingArguments& arguments);
void cut_lists(ModelAndData& arguments);
void cut_lists(ForecastArguments& arguments);
void cut_lists(ImportArguments& arguments);

/// Escapes the item's commas, so that `cut_lists` leaves it whole.
std::string as_one_item(std::string_view item);

}  // namespace mixden::cli
