#include "runtime/threads.hpp"

#include <tbb/global_control.h>

#include <array>
#include <atomic>
#include <thread>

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

TEST(Threads, RunEveryTaskOnceAndNoWorkerTwiceAtATime) {
  const tbb::global_control allowance(tbb::global_control::max_allowed_parallelism, 5);
  Threads threads(5);
  std::vector<int> runs(23);
  std::vector<int> expected(23);
  std::array<std::atomic<int>, 5> at_work{};
  for (std::size_t round = 0; round < 2000; ++round) {
    threads.for_each(round % 24, [&](std::size_t index, int worker) {
      EXPECT_EQ(++at_work.at(worker), 1);
      ++runs[index];
      if (round % 50 == 0) std::this_thread::yield();
      --at_work[worker];
    });
    for (std::size_t index = 0; index < round % 24; ++index) ++expected[index];
    ASSERT_EQ(runs, expected);
  }
}

TEST(Threads, PartsCoverAnArrayOnce) {
  for (const std::size_t size : {0, 1, 1024, 3000, 70001}) {
    for (const std::size_t count : {1, 2, 7}) {
      std::vector<int> marks(size);
      for (std::size_t index = 0; index < count; ++index) {
        const auto [first, length] = Threads::Part{index, count}.of(size, 3);
        for (std::size_t at = first; at < first + length; ++at) ++marks.at(at);
      }
      EXPECT_EQ(marks, std::vector<int>(size, 1));
    }
  }
}

}  // namespace
}  // namespace mixden::detail
