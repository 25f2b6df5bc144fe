#pragma once

#include <string>
#include <utility>
#include <vector>

namespace mixden {

struct RestoreOptions {
  /// Fills what fits and reports the rest, where otherwise any difference is an error.
  bool partial = false;
  /// Pairs of a path in the file and the path that it has in the program. All that lies below moves with it.
  std::vector<std::pair<std::string, std::string>> rename{};
};

/// What `restore` did, as paths.
struct RestoreReport {
  std::vector<std::string> restored;
  /// In the program, but not in the file.
  std::vector<std::string> missing;
  /// In the file, but not in the program.
  std::vector<std::string> extra;
  /// In both, but different; each with how.
  std::vector<std::string> mismatched;

  bool is_complete() const { return missing.empty() && extra.empty() && mismatched.empty(); }
};

/// What differed, in words.
std::string to_string(const RestoreReport& report);

}  // namespace mixden
