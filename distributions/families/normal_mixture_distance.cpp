#include <cmath>
#include <numbers>
#include <span>

#include "core/buffer.hpp"
#include "distributions/families/normal.hpp"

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
    const std::span slopes(arguments.data() + lines.inputs, lines.inputs);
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
  /// The difference of two components is a normal, whose mean absolute value is known.
  static double distance(std::span<const double> arguments, std::span<double> slopes) {
    const std::size_t count = arguments.size() / 3;
    const auto weights = arguments.first(count);
    const auto locs = arguments.subspan(count, count);
    const auto scales = arguments.last(count);
    std::ranges::fill(slopes, 0);
    double total = 0;
    for (std::size_t j = 0; j < count; ++j) {
      for (std::size_t k = 0; k <= j; ++k) {
        const double gap = locs[j] - locs[k];
        const double scale = std::sqrt(scales[j] * scales[j] + scales[k] * scales[k]);
        const double z = gap / (std::numbers::sqrt2 * scale);
        const double by_gap = std::erf(z);
        const double by_scale = std::numbers::sqrt2 * std::numbers::inv_sqrtpi * std::exp(-z * z);
        const double orders = j == k ? 1 : 2;
        const double term = orders * (gap * by_gap + scale * by_scale);
        const double weight = weights[j] * weights[k];
        total += weight * term;
        slopes[j] += weights[k] * term;
        slopes[k] += weights[j] * term;
        slopes[count + j] += orders * weight * by_gap;
        slopes[count + k] -= orders * weight * by_gap;
        slopes[2 * count + j] += orders * weight * by_scale * scales[j] / scale;
        slopes[2 * count + k] += orders * weight * by_scale * scales[k] / scale;
      }
    }
    return total;
  }
};

}  // namespace

std::shared_ptr<const Kernel> normal_mixture_distance_kernel() { return std::make_shared<DistanceKernel>(); }

}  // namespace mixden::detail
