#pragma once

#include <cstddef>
#include <map>
#include <ranges>
#include <string>
#include <string_view>

// A path is spelt names joined by "/". The root is the empty path. Names that begin with "." are the library's own.
namespace mixden::detail {

inline constexpr std::size_t max_path_bytes = 4096;

/// A name as one component of a path. Different names get different spellings.
std::string spell(std::string_view name);
std::string unspell(std::string_view spelt);

/// Whether a writer could have made this path: it is not the root, and has only spelt or reserved names.
bool is_valid_path(std::string_view path);

std::string join_path(std::string_view parent, std::string_view child);
std::string_view parent_path(std::string_view path);
/// Whether `path` is `prefix` or lies below it.
bool is_within(std::string_view path, std::string_view prefix);
/// What follows `prefix` in a path within it.
std::string relative_path(std::string_view path, std::string_view prefix);

template <class T>
using PathMap = std::map<std::string, T, std::less<>>;

/// The items strictly below a path.
template <class Map>
auto below(Map& map, const std::string& prefix) {
  // "0" is the character after "/".
  return prefix.empty() ? std::ranges::subrange(map.upper_bound(prefix), map.end())
                        : std::ranges::subrange(map.lower_bound(prefix + "/"), map.lower_bound(prefix + "0"));
}

/// Follows the aliases along a path. Their targets hold no aliases.
std::string resolve(std::string_view path, const PathMap<std::string>& aliases);

}  // namespace mixden::detail
