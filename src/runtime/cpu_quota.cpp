#include "runtime/cpu_quota.hpp"

#include <cmath>
#include <fstream>

namespace mixden::detail {

// Without a limit, version 2 of control groups gives "max" for the quota, and version 1 gives −1.
double cpu_quota(const std::filesystem::path& control_groups) {
  double quota = 0;
  double period = 0;
  if (!(std::ifstream(control_groups / "cpu.max") >> quota >> period)) {
    std::ifstream(control_groups / "cpu/cpu.cfs_quota_us") >> quota;
    std::ifstream(control_groups / "cpu/cpu.cfs_period_us") >> period;
  }
  return quota > 0 && period > 0 ? quota / period : INFINITY;
}

}  // namespace mixden::detail
