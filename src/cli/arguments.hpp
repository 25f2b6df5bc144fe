#pragma once

#include <functional>

#include "mixden/cluster.hpp"

namespace mixden::cli {

inline constexpr int bad_input = 1;
inline constexpr int bad_usage = 2;

/// What a command line asks for.
struct Invocation {
  /// Gives the exit status. The cluster is null unless the run is distributed.
  std::function<int(Cluster*)> run;
  int threads = 0;
  bool is_distributed = false;
};

/// Prints the help, the version or a syntax error itself; `run` then only gives the status. Throws UsageError for
/// options that do not go together.
Invocation parse_arguments(int argc, char** argv);

}  // namespace mixden::cli
