#include <algorithm>
#include <cmath>
#include <span>

#include "core/buffer.hpp"
#include "distributions/families/normal.hpp"
#include "distributions/numerics/vector_tails.hpp"

namespace mixden::detail {
namespace {

class DistanceKernel final : public Kernel {
 public:
  std::string name() const override { return "normal_mixture_distance"; }
  bool accepts(int arguments) const override { return arguments > 0 && arguments % 3 == 0; }
  bool is_differentiable() const override { return true; }
  double cost() const override { return 3000; }

  void run(DType dtype, const Lines& lines, void* scratch) const override {
    // The scratch has a whole vector for each argument, which is room for two numbers.
    const std::span arguments(static_cast<double*>(scratch), lines.inputs);
    const std::span slopes(arguments.data() + lines.inputs, lines.outputs - 1);
    for (int i = 0; i < lines.items; ++i) {
      void* const* item = lines.item<void>(i);
      for (std::size_t row = 0; row < lines.rows; ++row) {
        for (int k = 0; k < lines.inputs; ++k) arguments[k] = read(dtype, item[k], row);
        write(dtype, item[lines.inputs], row, distance(arguments, slopes));
        for (int k = 1; k < lines.outputs; ++k) write(dtype, item[lines.inputs + k], row, slopes[k - 1]);
      }
    }
  }

 private:
  /// The difference of two components is a normal, whose mean absolute value is known. `slopes` may be empty.
  static double distance(std::span<const double> arguments, std::span<double> slopes) {
    const std::size_t count = arguments.size() / 3;
    const auto weights = arguments.first(count);
    const auto locs = arguments.subspan(count, count);
    const auto scales = arguments.last(count);
    std::ranges::fill(slopes, 0);
    double total = 0;
    TailBlock block;
    TailBlock::Column& joint_scales = block.a;
    for (std::size_t j = 0; j < count; ++j) {
      for (std::size_t first = 0; first <= j; first += TailBlock::capacity) {
        block.size = static_cast<int>(std::min<std::size_t>(j + 1 - first, TailBlock::capacity));
        for (int i = 0; i < block.size; ++i) {
          joint_scales[i] = std::sqrt(scales[j] * scales[j] + scales[first + i] * scales[first + i]);
          block.x[i] = (locs[j] - locs[first + i]) / joint_scales[i];
        }
        normal_tails(block, Wanted::tails_and_factor);
        for (int i = 0; i < block.size; ++i) {
          const std::size_t k = first + i;
          const double orders = j == k ? 1 : 2;
          const double by_gap = orders * (block.lower[i] - block.upper[i]);
          const double by_scale = orders * 2 * block.factor[i];
          const double term = (locs[j] - locs[k]) * by_gap + joint_scales[i] * by_scale;
          const double weight = weights[j] * weights[k];
          total += weight * term;
          if (slopes.empty()) continue;
          slopes[j] += weights[k] * term;
          slopes[k] += weights[j] * term;
          slopes[count + j] += weight * by_gap;
          slopes[count + k] -= weight * by_gap;
          slopes[2 * count + j] += weight * by_scale * scales[j] / joint_scales[i];
          slopes[2 * count + k] += weight * by_scale * scales[k] / joint_scales[i];
        }
      }
    }
    return total;
  }
};

}  // namespace

std::shared_ptr<const Kernel> normal_mixture_distance_kernel() { return std::make_shared<DistanceKernel>(); }

}  // namespace mixden::detail
