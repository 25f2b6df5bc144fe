#include "layers/spline_points.hpp"

#include "core/fail.hpp"
#include "layers/component_start.hpp"
#include "mixden/operations.hpp"

namespace mixden::detail {

int spline_outputs(int bins) {
  require(bins >= 2 && bins <= 256, "bins", bins, "between 2 and 256");
  return 3 * bins + 1;
}

Spline spline_from(const Tensor& outputs, const SplineEnd& low, const SplineEnd& high, DType dtype) {
  // These floors keep the points apart, and the slopes positive, in float32.
  constexpr double least_share = 1e-3;
  constexpr double least_slope = 1e-3;
  const int bins = outputs.shape().back() / 3;
  const auto widen = [&](const Tensor& x) { return dtype == float64 ? cast(x, float64) : x; };
  const auto points = [&](int first) {
    const Tensor shares = least_share + (1 - bins * least_share) * softmax(slice(outputs, first, first + bins));
    std::vector<Tensor> totals{select(shares, 0)};
    for (int k = 1; k + 1 < bins; ++k) totals.push_back(totals.back() + select(shares, k));
    const Tensor begin = expand_dims(low.place, -1);
    const Tensor end = expand_dims(high.place, -1);
    return concatenate({begin, begin + (end - begin) * widen(stack(totals)), end});
  };
  const Tensor slopes =
      least_slope + (1 - least_slope) * softplus(slice(outputs, 2 * bins, 3 * bins + 1) + raw_unit_scale);
  const Tensor is_free = concatenate(
      {expand_dims(low.is_slope_free, -1), broadcast_to(1.0, {bins - 1}), expand_dims(high.is_slope_free, -1)});
  return {points(0), points(bins), widen(where(is_free, slopes, 1.0))};
}

}  // namespace mixden::detail
