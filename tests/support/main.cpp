#include <gtest/gtest.h>
#include <tbb/global_control.h>

// HDF5 1.10 leaks when it rejects a damaged file.
extern "C" const char* __lsan_default_suppressions() { return "leak:libhdf5"; }

int main(int argc, char** argv) {
  // Lets a test use more threads than the machine has cores.
  const tbb::global_control threads(tbb::global_control::max_allowed_parallelism, 8);
  testing::InitGoogleTest(&argc, argv);
  return RUN_ALL_TESTS();
}
