#include <fmt/core.h>
#include <unistd.h>

#include <cerrno>
#include <filesystem>

#include "cli/ranks.hpp"
#include "cli/usage.hpp"

std::unique_ptr<mixden::Cluster> mixden::cli::join_ranks(char** arguments) {
  std::error_code error;
  std::filesystem::path self = std::filesystem::read_symlink("/proc/self/exe", error);
  if (error) self = arguments[0];
  execvp(self.replace_filename("mixden-mpi").c_str(), arguments);
  throw UsageError(fmt::format("--distributed needs {}, which is built where MPI is installed: {}", self.string(),
                               std::generic_category().message(errno)));
}
