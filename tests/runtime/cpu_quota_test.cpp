#include "runtime/cpu_quota.hpp"

#include <gtest/gtest.h>

#include <cmath>

#include "support/files.hpp"

namespace mixden::test {
namespace {

TEST(CpuQuota, ComesFromEitherVersionOfControlGroups) {
  const Folder folder;
  EXPECT_EQ(detail::cpu_quota(folder.path()), INFINITY);
  std::filesystem::create_directory(folder / "cpu");
  folder.write("cpu/cpu.cfs_period_us", "100000\n");
  folder.write("cpu/cpu.cfs_quota_us", "400000\n");
  EXPECT_EQ(detail::cpu_quota(folder.path()), 4);
  folder.write("cpu/cpu.cfs_quota_us", "-1\n");
  EXPECT_EQ(detail::cpu_quota(folder.path()), INFINITY);
  folder.write("cpu.max", "150000 100000\n");
  EXPECT_EQ(detail::cpu_quota(folder.path()), 1.5);
  folder.write("cpu.max", "max 100000\n");
  EXPECT_EQ(detail::cpu_quota(folder.path()), INFINITY);
}

}  // namespace
}  // namespace mixden::test
