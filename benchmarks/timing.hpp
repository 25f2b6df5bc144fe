#pragma once

#include <sys/resource.h>

#include <algorithm>
#include <chrono>
#include <vector>

namespace mixden::bench {

inline double seconds_now() {
  return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

inline double peak_bytes() {
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  return 1024.0 * static_cast<double>(usage.ru_maxrss);
}

inline double median(std::vector<double> values) {
  std::ranges::sort(values);
  return values[values.size() / 2];
}

/// After one run that is not counted.
template <class Job>
double median_seconds(Job job, int repeats = 5) {
  job();
  std::vector<double> times(repeats);
  for (double& time : times) {
    const double start = seconds_now();
    job();
    time = seconds_now() - start;
  }
  return median(times);
}

}  // namespace mixden::bench
