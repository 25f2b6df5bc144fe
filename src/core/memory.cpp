#include "core/memory.hpp"

#include <sys/resource.h>
#include <sys/sysinfo.h>

#include <algorithm>
#include <cmath>
#include <fstream>

#include "core/fail.hpp"

namespace mixden::detail {

double memory_limit() {
  double least = INFINITY;
  if (struct sysinfo machine{}; sysinfo(&machine) == 0)
    least = static_cast<double>(machine.totalram + machine.totalswap) * machine.mem_unit;
  for (const auto resource : {RLIMIT_AS, RLIMIT_DATA}) {
    if (rlimit limit{}; getrlimit(resource, &limit) == 0) least = std::min(least, static_cast<double>(limit.rlim_cur));
  }
  // Control groups, versions 2 and 1. Without a limit, the first holds "max".
  for (const char* path : {"/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes"}) {
    if (double bytes = 0; std::ifstream(path) >> bytes) least = std::min(least, bytes);
  }
  return least;
}

void require_memory_to_train(double bytes) {
  if (bytes <= memory_limit()) return;
  fail<ArgumentError>(
      "there is not enough memory: training this model takes at least {:.1f} GB, and the limit here is {:.1f} GB; "
      "choose narrower hidden layers, fewer components or a smaller ensemble",
      bytes / 1e9, memory_limit() / 1e9);
}

}  // namespace mixden::detail
