#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "mixden/table.hpp"

// For front ends, such as the tool and the Python package. What takes a path throws FileError for a file that mixden
// did not save, or a damaged one.
namespace mixden {

class Estimator;

/// As `mixden inspect` prints it, with every text that the file holds.
std::string describe_file(const std::filesystem::path& path);
/// One object, as `mixden inspect --json` writes it.
std::string describe_file_as_json(const std::filesystem::path& path);

/// Whether it was saved during a run that has not ended, so that replacing it would lose work.
bool holds_unfinished_run(const std::filesystem::path& path);

/// Each cell as the library's results name it, such as a forecast's series. An empty cell gives an empty text.
std::vector<std::string> labels_of(const Table::Column& column);

/// The options of these names, which say how a row counts and are no part of the network.
struct SideColumns {
  std::string weight{};
  std::string group{};
  std::vector<std::string> right_censored{};
  std::vector<std::string> left_censored{};
  std::vector<std::string> upper_bound{};
};

/// A copy of a fitted estimator, with these columns in place of its own. So one that was
/// fitted without weights can be scored, or trained on, with them. Throws ArgumentError if they do not suit the
/// targets.
Estimator with_side_columns(const Estimator& estimator, const SideColumns& columns);

}  // namespace mixden
