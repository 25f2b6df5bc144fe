#pragma once

namespace mixden {

/// How traced computations run.
struct Execution {
  /// The most threads to use; 0 means all cores. Results are the same bits for every value.
  int threads = 0;
  /// Whether to use fused kernels. Turning them off changes results by rounding only, and serves for comparisons.
  bool fusion = true;
};

}  // namespace mixden
