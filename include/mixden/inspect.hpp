#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "mixden/table.hpp"

// Helpers for front ends, such as the tool and the Python package. Each function that takes a path throws FileError for
// a file that is damaged, or that mixden did not save.
namespace mixden {

class Estimator;

/// The description that `mixden inspect` prints. It includes every text that the file holds.
std::string describe_file(const std::filesystem::path& path);
/// One object, as `mixden inspect --json` writes it.
std::string describe_file_as_json(const std::filesystem::path& path);

/// Whether the file was saved during a run that has not ended, so that replacing it would lose work.
bool holds_unfinished_run(const std::filesystem::path& path);

/// The fields of EstimatorOptions that say how a row counts, and that the network does not depend on.
struct SideColumns {
  std::string weight{};
  std::string group{};
  std::vector<std::string> right_censored{};
  std::vector<std::string> left_censored{};
  std::vector<std::string> upper_bound{};
};

/// A copy of a fitted estimator, with these columns in place of its own. For example, an estimator that was fitted
/// without weights can then be scored or trained with them. Throws ArgumentError if the columns do not suit the
/// targets.
Estimator with_side_columns(const Estimator& estimator, const SideColumns& columns);

}  // namespace mixden
