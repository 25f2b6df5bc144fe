#pragma once

#include <string>
#include <string_view>
#include <vector>

// Comparing what people type.
namespace mixden::detail {

bool is_ascii(std::string_view text);
/// The number of bytes at its start that are whole characters of UTF-8.
std::size_t utf8_length(std::string_view text);
inline bool is_utf8(std::string_view text) { return utf8_length(text) == text.size(); }

/// Whether it is one character, such as $ or €.
bool is_currency_sign(std::string_view text);

/// With each accent joined to its letter (NFC), so that texts which look the same are the same.
std::string composed(std::string_view text);

/// The same for names that differ only in letter case, in stray spaces, or in spaces for underscores.
std::string name_key(std::string_view name);

/// ` (did you mean "speed"?)` if one of the choices is near what was typed, else nothing.
std::string suggestion(std::string_view typed, const std::vector<std::string>& choices);

}  // namespace mixden::detail
