#include <gtest/gtest.h>
#include <tbb/global_control.h>

int main(int argc, char** argv) {
  // Lets a test use more threads than the machine has cores.
  const tbb::global_control threads(tbb::global_control::max_allowed_parallelism, 8);
  testing::InitGoogleTest(&argc, argv);
  return RUN_ALL_TESTS();
}
