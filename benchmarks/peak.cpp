// Prints one core's peak float32 GFLOP/s on the instruction set that mixden uses, as the best of many short runs.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "benchmarks/peak.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include <cstdio>

#include "timing.hpp"

HWY_BEFORE_NAMESPACE();
namespace mixden::bench::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

/// Twelve independent chains keep every multiply-add unit busy.
double flops_per_second(float seed) {
  constexpr int chains = 12;
  constexpr int steps = 1'000'000;
  const hn::ScalableTag<float> d;
  hn::Vec<decltype(d)> sums[chains];
  for (int k = 0; k < chains; ++k) sums[k] = hn::Set(d, seed + static_cast<float>(k));
  const auto half = hn::Set(d, seed / 2);
  const double start = seconds_now();
  for (int step = 0; step < steps; ++step) {
#pragma GCC unroll 12
    for (auto& sum : sums) sum = hn::MulAdd(sum, half, half);
  }
  auto total = hn::Zero(d);
  for (const auto& sum : sums) total = hn::Add(total, sum);
  [[maybe_unused]] const volatile float used = hn::GetLane(total);
  return 2.0 * chains * steps * static_cast<double>(hn::Lanes(d)) / (seconds_now() - start);
}

}  // namespace mixden::bench::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace mixden::bench {
HWY_EXPORT(flops_per_second);

double best_rate(float seed) {
  double best = 0;
  for (int run = 0; run < 200; ++run) best = std::max(best, HWY_DYNAMIC_DISPATCH(flops_per_second)(seed));
  return best;
}
}  // namespace mixden::bench

int main(int argc, char**) { std::printf("%.0f\n", mixden::bench::best_rate(static_cast<float>(argc)) / 1e9); }
#endif
