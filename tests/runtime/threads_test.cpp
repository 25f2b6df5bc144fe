#include "runtime/threads.hpp"

#include <atomic>

#include "support/checks.hpp"

namespace mixden::detail {
namespace {

TEST(Threads, ThrowTheErrorOfTheFirstTaskAndWorkOn) {
  Threads threads(4);
  const auto fail_from_five = [](std::size_t index, int) {
    if (index >= 5) throw DataError(std::to_string(index) + " failed first");
  };
  for (int round = 0; round < 50; ++round) {
    try {
      threads.for_each(40, fail_from_five);
      FAIL() << "nothing was thrown";
    } catch (const DataError& error) {
      ASSERT_STREQ(error.what(), "5 failed first");
    }
    std::atomic<std::size_t> sum = 0;
    threads.for_each(40, [&](std::size_t index, int) { sum += index; });
    ASSERT_EQ(sum, 780);
  }
}

}  // namespace
}  // namespace mixden::detail
