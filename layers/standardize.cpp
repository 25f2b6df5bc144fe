#include "layers/standardize.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "layers/layer.hpp"
#include "runtime/executor.hpp"

namespace mixden {

using namespace detail;

namespace {

class StandardizeImpl final : public LayerBase {
 public:
  StandardizeImpl(const Scaling& scaling, DType dtype, std::string own_name)
      : LayerBase("standardize", std::move(own_name)), buffers_(scaling), dtype_(dtype) {}

  Outputs call(const std::vector<Tensor>& inputs) override {
    if (only(inputs, 1).shape().back() != buffers_.mean.size()) {
      fail<ShapeError>("the input has shape {}, but the layer was built for {} values", to_string(inputs[0].shape()),
                       buffers_.mean.size());
    }
    return cast((inputs[0] - buffers_.mean) / buffers_.stddev, dtype_);
  }

  void track(Tracker& tracker) override {
    tracker("mean", buffers_.mean);
    tracker("stddev", buffers_.stddev);
  }

 private:
  ScalingBuffers buffers_;
  DType dtype_;
};

}  // namespace

ScalingBuffers::ScalingBuffers(const Scaling& scaling) {
  const Shape shape{static_cast<int>(scaling.mean.size())};
  for (const double value : scaling.mean) require(std::isfinite(value), "a scaling's mean", value, "finite");
  for (const double value : scaling.stddev)
    require(value > 0 && std::isfinite(value), "a scaling's deviation", value, "positive and finite");
  mean = Parameter::buffer(Tensor::shared(shape, scaling.mean), float64);
  stddev = Parameter::buffer(Tensor::shared(shape, scaling.stddev), float64);
}

Scaling detail::limited_to(TargetScaling allowed, Scaling scaling) {
  if (allowed == TargetScaling::shift_and_scale || scaling.mean.size() != scaling.stddev.size()) return scaling;
  for (std::size_t k = 0; k < scaling.mean.size(); ++k) {
    if (!(scaling.stddev[k] > 0)) continue;
    scaling.stddev[k] = allowed == TargetScaling::scale ? std::hypot(scaling.mean[k], scaling.stddev[k]) : 1;
    scaling.mean[k] = 0;
  }
  return scaling;
}

Scaling Scaling::of(const Rows& table) {
  if (table.rows() == 0) fail<DataError>("there are no rows to take a mean and deviation from");
  check_values({table, "the table to standardise"}, float64);
  const auto rows = static_cast<double>(table.rows());
  Scaling scaling;
  for (int column = 0; column < table.width(); ++column) {
    // Sums are taken about the first value and in units of the range, so that they neither cancel nor overflow.
    const double origin = table(0, column);
    double range = 0;
    for (std::size_t row = 0; row < table.rows(); ++row) range = std::max(range, std::abs(table(row, column) - origin));
    if (!std::isfinite(range)) fail<DataError>("the values of column {} span more than float64 can hold", column);
    const double epsilon =
        table.dtype() == float32 ? std::numeric_limits<float>::epsilon() : std::numeric_limits<double>::epsilon();
    if (range <= 2 * epsilon * std::abs(origin) || range < std::numeric_limits<double>::min()) {
      scaling.mean.push_back(origin);
      scaling.stddev.push_back(1);
      continue;
    }
    double offset = 0;
    for (std::size_t row = 0; row < table.rows(); ++row) offset += (table(row, column) - origin) / range;
    offset /= rows;
    double squares = 0;
    for (std::size_t row = 0; row < table.rows(); ++row)
      squares += std::pow((table(row, column) - origin) / range - offset, 2);
    scaling.mean.push_back(origin + offset * range);
    scaling.stddev.push_back(std::sqrt(squares / rows) * range);
  }
  return scaling;
}

Standardize::Standardize(const Scaling& scaling, DType dtype, std::string name)
    : TensorLayer(std::make_shared<StandardizeImpl>(scaling, dtype, std::move(name))) {}

}  // namespace mixden
