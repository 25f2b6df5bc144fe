#pragma once

#include "core/json.hpp"
#include "state/walk.hpp"

namespace mixden::detail {

/// What a file holds, in memory.
struct Archive {
  Entries entries;
  PathMap<std::string> aliases;
  /// Each module's JSON, such as its kind and graph. For most it is an empty object.
  PathMap<Json> modules;
  /// If set, the archive holds only parameters, buffers and aliases.
  bool weights_only = false;
  /// The release that wrote the file that this was read from.
  std::string writer{};

  /// The entries strictly below a path, with paths from there.
  Entries entries_below(const std::string& path) const;
};

/// The state and structure of some modules. The archive shares their parameters.
Archive pack(const std::vector<Root>& roots, bool weights_only = false);

/// Gives the archive parameters of its own.
void detach(Archive& archive);

/// Everything in a tree that lies strictly below a path, with paths from there.
Entries entries_below(const Tree& tree, const std::string& path);

}  // namespace mixden::detail
