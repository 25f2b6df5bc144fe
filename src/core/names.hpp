#pragma once

#include <string>
#include <string_view>
#include <vector>

// Checking Unicode text, and comparing names as people type them.
namespace mixden::detail {

bool is_ascii(std::string_view text);
/// The length in bytes of the longest prefix that is valid UTF-8.
std::size_t utf8_length(std::string_view text);
inline bool is_utf8(std::string_view text) { return utf8_length(text) == text.size(); }

/// Whether the text is a single currency sign, such as $ or €.
bool is_currency_sign(std::string_view text);

/// The text with each accent joined to its letter (NFC), so that texts which look the same are the same.
std::string composed(std::string_view text);

/// A key that is equal for names that differ only in letter case, in stray spaces, or in spaces for underscores.
std::string name_key(std::string_view name);

/// ` (did you mean "speed"?)` if one of the choices is near what was typed, else nothing.
std::string suggestion(std::string_view typed, const std::vector<std::string>& choices);

}  // namespace mixden::detail
