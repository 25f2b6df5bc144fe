#pragma once

#include <filesystem>
#include <stdexcept>
#include <string>
#include <vector>

#include "mixden/error.hpp"

// Checks of the command line that come before any long work.
namespace mixden::cli {

/// The command line is wrong whatever the files hold.
class UsageError final : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// Makes a call whose arguments come from the command line alone, and turns its ArgumentError into a UsageError.
template <class Call>
auto as_usage(const Call& call) {
  try {
    return call();
  } catch (const ArgumentError& error) {
    throw UsageError(error.what());
  }
}

/// Follows links, and takes "-" for standard input. An empty path is no file.
bool is_same_file(const std::filesystem::path& a, const std::filesystem::path& b);

/// Throws if a file could not be written or would overwrite an input.
void check_output(const std::filesystem::path& output, const std::vector<std::string>& inputs);

}  // namespace mixden::cli
