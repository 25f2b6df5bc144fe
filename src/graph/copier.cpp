#include "graph/copier.hpp"

#include <algorithm>

namespace mixden::detail {
namespace {

/// Consecutive elements of the result that come from one input. Slices, joins and broadcasts need few runs.
struct Run {
  std::size_t input;
  int first;
  int count = 1;
  /// 1 for neighbours, and 0 for one element that repeats.
  int stride = 0;
};

std::vector<Run> runs_of(const Tensors& inputs, const std::vector<int>& positions) {
  std::vector<int> starts{0};
  for (const Tensor& input : inputs) starts.push_back(starts.back() + input.size());
  std::vector<Run> runs;
  for (const int position : positions) {
    const std::size_t input = std::ranges::upper_bound(starts, position) - starts.begin() - 1;
    const int index = position - starts[input];
    if (!runs.empty() && runs.back().input == input) {
      Run& last = runs.back();
      if (last.count == 1) last.stride = index == last.first + 1 ? 1 : 0;
      if (index == last.first + last.stride * last.count) {
        ++last.count;
        continue;
      }
    }
    runs.push_back({input, index});
  }
  return runs;
}

}  // namespace

SharedStep::Function copier(const Tensors& inputs, const std::vector<int>& positions) {
  return with_type(inputs[0].dtype(), [&]<class T>(T) -> SharedStep::Function {
    return [runs = runs_of(inputs, positions), output = inputs.size()](void* const* operands) {
      T* to = static_cast<T*>(operands[output]);
      for (const Run& run : runs) {
        const T* from = static_cast<const T*>(operands[run.input]) + run.first;
        to = run.stride == 0 ? std::fill_n(to, run.count, T{*from}) : std::copy_n(from, run.count, to);
      }
    };
  });
}

}  // namespace mixden::detail
