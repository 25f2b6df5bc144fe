#include "data/pandas_metadata.hpp"

#include <cmath>

#include "core/json.hpp"
#include "core/numbers.hpp"
#include "mixden/error.hpp"

namespace mixden::detail {

PandasMetadata PandasMetadata::parse(std::string_view json) {
  PandasMetadata found;
  try {
    const Json notes = parse_json(json, "");
    for (const Json& column : as_array(member(notes, "columns", ""), "")) {
      if (member(column, "pandas_type", "") == "categorical")
        found.categorical.push_back(as_string(member(column, "field_name", ""), ""));
    }
    for (const Json& level : as_array(member(notes, "index_columns", ""), "")) {
      if (level.is_string()) found.index.push_back(as_string(level, ""));
      if (level.is_string() || !member(level, "name", "").is_string()) continue;
      const auto number = [&](const char* key) { return as_number(member(level, key, ""), ""); };
      if (std::abs(number("start")) >= first_inexact || std::abs(number("stop")) >= first_inexact) continue;
      found.range = {as_string(level["name"], ""), number("start"), number("step"),
                     std::ceil((number("stop") - number("start")) / number("step"))};
    }
  } catch (const DataError&) {
    return found;
  }
  return found;
}

}  // namespace mixden::detail
