#include "state/path.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>

namespace mixden::detail {
namespace {

bool is_plain(char c) {
  return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') || c == '_' || c == '-' || c == '.';
}

}  // namespace

std::string spell(std::string_view name) {
  if (name.empty()) return "%";
  std::string spelt;
  for (const char c : name) {
    if (is_plain(c) && (c != '.' || !spelt.empty())) {
      spelt += c;
    } else {
      spelt += fmt::format("%{:02X}", static_cast<unsigned char>(c));
    }
  }
  return spelt;
}

std::string unspell(std::string_view spelt) {
  std::string name;
  for (std::size_t at = 0; at < spelt.size(); ++at) {
    if (spelt[at] != '%') {
      name += spelt[at];
    } else if (unsigned byte = 0; at + 2 < spelt.size()) {
      std::from_chars(&spelt[at + 1], &spelt[at + 1] + 2, byte, 16);
      name += static_cast<char>(byte);
      at += 2;
    }
  }
  return name;
}

bool is_valid_path(std::string_view path) {
  const std::string framed = fmt::format("/{}/", path);
  return path.size() <= max_path_bytes && framed.find("//") == std::string::npos &&
         framed.find("/./") == std::string::npos &&
         std::ranges::all_of(path, [](char c) { return is_plain(c) || c == '%' || c == '/'; });
}

std::string join_path(std::string_view parent, std::string_view child) {
  std::string path(parent);
  if (!parent.empty() && !child.empty()) path += '/';
  return path += child;
}

std::string_view parent_path(std::string_view path) {
  const std::size_t slash = path.rfind('/');
  return path.substr(0, slash == std::string_view::npos ? 0 : slash);
}

bool is_within(std::string_view path, std::string_view prefix) {
  return prefix.empty() || (path.starts_with(prefix) && (path.size() == prefix.size() || path[prefix.size()] == '/'));
}

std::string relative_path(std::string_view path, std::string_view prefix) {
  return std::string(prefix.empty() ? path : path.substr(std::min(path.size(), prefix.size() + 1)));
}

std::string resolve(std::string_view path, const PathMap<std::string>& aliases) {
  if (aliases.empty()) return std::string(path);
  std::string resolved;
  while (!path.empty()) {
    const std::string_view name = path.substr(0, path.find('/'));
    path.remove_prefix(std::min(path.size(), name.size() + 1));
    resolved = join_path(resolved, name);
    if (const auto alias = aliases.find(resolved); alias != aliases.end()) resolved = alias->second;
  }
  return resolved;
}

}  // namespace mixden::detail
