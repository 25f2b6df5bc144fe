#pragma once

#include <string>
#include <utility>
#include <vector>

namespace mixden {

struct RestoreOptions {
  /// If set, restores the entries that match and reports the rest. Otherwise any difference is an error.
  bool partial = false;
  /// Pairs of (path in the file, path in the program). All entries below a path move with it.
  std::vector<std::pair<std::string, std::string>> rename{};
};

/// What `restore` did, as paths.
struct RestoreReport {
  std::vector<std::string> restored;
  /// In the program, but not in the file.
  std::vector<std::string> missing;
  /// In the file, but not in the program.
  std::vector<std::string> extra;
  /// In both, but of another shape, type or kind. Each path is followed by the difference.
  std::vector<std::string> mismatched;

  bool is_complete() const { return missing.empty() && extra.empty() && mismatched.empty(); }
};

/// What differed, in words.
std::string to_string(const RestoreReport& report);

}  // namespace mixden
