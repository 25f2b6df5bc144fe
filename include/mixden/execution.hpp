#pragma once

namespace mixden {

/// How training and prediction use the processor.
struct Execution {
  /// The most threads to use. 0 means all cores, within a container's CPU quota. Results are the same bits for
  /// every value.
  int threads = 0;
  /// Whether to use fused kernels, which do several operations in one pass. Turning them off changes results by
  /// rounding only, and serves to check them.
  bool fusion = true;
};

}  // namespace mixden
