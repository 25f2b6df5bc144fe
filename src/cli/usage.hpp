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

/// For a call of the library whose arguments come from the command line alone.
template <class Call>
auto as_usage(const Call& call) {
  try {
    return call();
  } catch (const ArgumentError& error) {
    throw UsageError(error.what());
  }
}

/// Also through links, and for "-" as standard input. An empty path is no file.
bool is_same_file(const std::filesystem::path& a, const std::filesystem::path& b);

/// Throws if a file could not be written or would overwrite an input.
void check_output(const std::filesystem::path& output, const std::vector<std::string>& inputs);

}  // namespace mixden::cli
