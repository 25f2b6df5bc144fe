#include "cli/usage.hpp"

#include <fmt/core.h>

#include "core/files.hpp"

namespace mixden::cli {

namespace fs = std::filesystem;

bool is_same_file(const fs::path& a, const fs::path& b) {
  if (a.empty() || b.empty()) return false;
  std::error_code error;
  return fs::equivalent(a == "-" ? "/dev/stdin" : a, b, error) ||
         fs::weakly_canonical(fs::absolute(a), error) == fs::weakly_canonical(fs::absolute(b), error);
}

void check_output(const fs::path& output, const std::vector<std::string>& inputs) {
  if (output == "-") throw UsageError("a model or a report cannot go to standard output; name a file");
  detail::check_replaceable(output);
  for (const std::string& input : inputs) {
    if (is_same_file(input, output))
      throw UsageError(fmt::format("writing {} would overwrite the input {}", output.string(), input));
  }
}

}  // namespace mixden::cli
