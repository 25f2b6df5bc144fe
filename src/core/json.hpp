#pragma once

#include <cstdint>
#include <nlohmann/json.hpp>
#include <string>
#include <string_view>
#include <vector>

// Checked reading of JSON. nlohmann's own conversions wrap and truncate numbers in silence. Every function throws
// DataError with a message that begins with `what`.
namespace mixden::detail {

using Json = nlohmann::json;

inline constexpr int max_json_depth = 256;

/// Refuses repeated keys, and nesting past `max_json_depth`.
Json parse_json(std::string_view text, std::string_view what);

/// Bytes that are not UTF-8 become U+FFFD.
std::string dump_json(const Json& json, int indent = -1);

/// Infinities and NaN are the strings "inf", "-inf" and "nan".
Json number_to_json(double value);

const Json& member(const Json& object, const std::string& key, std::string_view what);
const Json& as_array(const Json& json, std::string_view what);
double as_number(const Json& json, std::string_view what);
int as_int(const Json& json, std::string_view what);
std::uint64_t as_unsigned(const Json& json, std::string_view what);
bool as_bool(const Json& json, std::string_view what);
const std::string& as_string(const Json& json, std::string_view what);
std::vector<int> as_ints(const Json& json, std::string_view what);
std::vector<double> as_numbers(const Json& json, std::string_view what);
std::vector<std::string> as_strings(const Json& json, std::string_view what);

/// A whole number below `count`.
std::size_t as_position(const Json& json, std::size_t count, std::string_view what);

/// The element of `list` whose position the JSON gives.
template <class T>
const T& element_at(const std::vector<T>& list, const Json& position, std::string_view what) {
  return list[as_position(position, list.size(), what)];
}

}  // namespace mixden::detail
