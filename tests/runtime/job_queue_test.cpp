#include "runtime/job_queue.hpp"

#include <tbb/global_control.h>

#include <numeric>
#include <thread>

#include "support/checks.hpp"

namespace mixden::detail {
namespace {

/// Adds the jobs 0 to 49. At those numbers, a job, the adding or the taking fails.
std::pair<std::vector<int>, std::string> taken(int bad_job, int bad_adding, int bad_taking) {
  std::vector<int> results;
  const std::thread::id caller = std::this_thread::get_id();
  const auto unless = [](int k, int bad, const char* what) { return k == bad ? throw DataError(what) : k; };
  JobQueue<int> queue([&](int k) {
    EXPECT_EQ(std::this_thread::get_id(), caller);
    results.push_back(unless(k, bad_taking, "taking"));
  });
  try {
    queue.fill([&] {
      for (int k = 0; unless(k, bad_adding, "adding") < 50; ++k) queue.add([=] { return unless(k, bad_job, "job"); });
    });
  } catch (const DataError& error) {
    return {results, error.what()};
  }
  return {results, ""};
}

std::pair<std::vector<int>, std::string> up_to(int count, const std::string& failure) {
  std::vector<int> results(count);
  std::iota(results.begin(), results.end(), 0);
  return {results, failure};
}

TEST(JobQueue, GivesWhatALoopWouldGive) {
  for (int round = 0; round < 20; ++round) {
    EXPECT_EQ(taken(-1, -1, -1), up_to(50, ""));
    EXPECT_EQ(taken(7, 8, -1), up_to(7, "job"));
    EXPECT_EQ(taken(-1, 8, -1), up_to(8, "adding"));
    EXPECT_EQ(taken(7, 8, 6), up_to(6, "taking"));
  }
}

TEST(JobQueue, FreesAJobThatNoOtherThreadCameFor) {
  std::vector<std::weak_ptr<int>> blocks;
  JobQueue<int> queue([&](int k) { EXPECT_TRUE(k == 0 || blocks[k - 1].expired()) << k; });
  // As on a busy machine, the caller runs every job itself.
  const tbb::global_control alone(tbb::global_control::max_allowed_parallelism, 1);
  queue.fill([&] {
    for (int k = 0; k < 20; ++k) {
      auto block = std::make_shared<int>(k);
      blocks.emplace_back(block);
      queue.add([block = std::move(block)] { return *block; });
    }
  });
  EXPECT_TRUE(blocks.back().expired());
}

}  // namespace
}  // namespace mixden::detail
