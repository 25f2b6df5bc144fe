#pragma once

#include <algorithm>
#include <chrono>
#include <fstream>
#include <string>
#include <vector>

namespace mixden::bench {

inline double seconds_now() {
  return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

/// The process's peak resident memory. getrusage would count the parent's memory from before exec.
inline double peak_bytes() {
  std::ifstream status("/proc/self/status");
  double kilobytes = 0;
  for (std::string word; status >> word;) {
    if (word == "VmHWM:") status >> kilobytes;
  }
  return 1024 * kilobytes;
}

inline double median(std::vector<double> values) {
  std::ranges::sort(values);
  return values[values.size() / 2];
}

/// The median time of `job`, after one run that is not counted.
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

/// The median over runs of 200 calls.
template <class Call>
double microseconds_for_a_call(Call call) {
  constexpr int calls = 200;
  const auto run = [&] {
    for (int k = 0; k < calls; ++k) call();
  };
  return 1e6 * median_seconds(run, 101) / calls;
}

}  // namespace mixden::bench
