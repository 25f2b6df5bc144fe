// The flow runs in the targets' own units. It starts from independent normals, truncated to the bounds, and every
// spline maps a bounded target's interval onto itself. So nothing leaves the box, and the density on its edge is
// finite.
#include <algorithm>
#include <bit>
#include <cmath>

#include "core/fail.hpp"
#include "core/shapes.hpp"
#include "distributions/combinators/coupling.hpp"
#include "layers/component_start.hpp"
#include "layers/conditioner.hpp"
#include "layers/spline_points.hpp"
#include "layers/target_box.hpp"
#include "mixden/combinators.hpp"
#include "mixden/joint_layers.hpp"

namespace mixden {

using namespace detail;

namespace {

/// A spline reaches this many deviations from a target's mean, unless a bound comes first.
constexpr double reach = 3.5;

class SplineFlowImpl final : public ConditionerBase {
 public:
  SplineFlowImpl(int targets, const SplineFlowOptions& options)
      : ConditionerBase("spline_flow", options.name, options.hidden),
        targets_(targets),
        steps_(options.steps),
        spline_width_(spline_outputs(options.bins)),
        widening_(options.widening.defined() ? options.widening : 1.0),
        box_(targets, options.bounds, options.target) {
    require(steps_ >= 1 && steps_ <= 64, "steps", steps_, "between 1 and 64");
    require(widening_.rank() == 0, "the shape of the widening", to_string(widening_.shape()), "that of a scalar");
  }

  Outputs call(const std::vector<Tensor>& inputs) override {
    const Tensor& features = features_of(inputs);
    Distribution flow = base(features);
    // Each pair of steps splits the targets by another bit of their indices, so that all come to depend on each other.
    const int bits = static_cast<int>(std::bit_width(static_cast<unsigned>(targets_ - 1)));
    for (int step = 0; step < steps_; ++step) {
      std::vector<int> moved;
      std::vector<int> kept;
      for (int i = 0; i < targets_; ++i) (i / (1 << (step / 2 % bits)) % 2 == step % 2 ? moved : kept).push_back(i);
      flow = coupling(flow, moved, [&](const Tensor& others) {
        const std::vector<double> start(moved.size() * (2 + spline_width_));
        const Tensor outputs =
            outputs_of(fmt::format("step_{}", step), features, box_.standardised(others, kept), start);
        return splines(reshape(outputs, {static_cast<int>(moved.size()), -1}), moved);
      });
    }
    return flow;
  }

 private:
  Distribution base(const Tensor& features) {
    std::vector<double> start(targets_);
    start.resize(2 * start.size(), raw_unit_scale);
    const Tensor outputs = outputs_of("base", features, {}, start);
    const Tensor scales = widening_ * softplus(slice(outputs, targets_, 2 * targets_)) + heads::default_scale_floor;
    return box_.place(MultivariateNormalDiag(slice(outputs, 0, targets_), scales), TargetScaling::shift_and_scale);
  }

  /// The splines of the `moved` targets. Each target's outputs are those of its spline, and then two that shift and
  /// stretch the target if it has no bound.
  Spline splines(const Tensor& outputs, const std::vector<int>& moved) const {
    const auto each = [&](const std::function<double(Interval bounds, double centre, double unit)>& value) {
      std::vector<double> values(moved.size());
      std::ranges::transform(moved, values.begin(), [&](int i) {
        const Interval bounds = box_.bounds()[i];
        return value(bounds, std::clamp(box_.units().mean[i], bounds.low, bounds.high), box_.units().stddev[i]);
      });
      return Tensor::shared({static_cast<int>(moved.size())}, values);
    };
    const Tensor lows = each([](Interval bounds, double, double) { return bounds.low; });
    const Tensor highs = each([](Interval bounds, double, double) { return bounds.high; });
    const Tensor centres = each([](Interval, double centre, double) { return centre; });
    const Tensor units = each([](Interval, double, double unit) { return unit; });
    const Tensor first = maximum(lows, centres - reach * units);
    const Tensor last = minimum(highs, centres + reach * units);
    Spline spline =
        spline_from(slice(outputs, 0, spline_width_), {first, equal(first, lows)}, {last, equal(last, highs)}, float64);

    const auto column = [](const Tensor& x) { return expand_dims(x, -1); };
    const Tensor is_open = column(equal(lows, -INFINITY) * equal(highs, INFINITY));
    if (sum_all(is_open).item() == 0) return spline;
    const Tensor shift = column(centres + units * cast(select(outputs, -2), float64));
    const Tensor stretch = column(cast(exp(3.0 * tanh(select(outputs, -1) / 3.0)), float64));
    return {spline.x, where(is_open, shift + stretch * (spline.y - column(centres)), spline.y),
            where(is_open, stretch * spline.slopes, spline.slopes)};
  }

  int targets_;
  int steps_;
  int spline_width_;
  Tensor widening_;
  TargetBox box_;
};

int checked(int targets) {
  require(targets >= 2 && targets <= 4096, "the number of a flow's targets", targets, "between 2 and 4096");
  return targets;
}

}  // namespace

SplineFlow::SplineFlow(int targets, const SplineFlowOptions& options)
    : Layer(std::make_shared<SplineFlowImpl>(checked(targets), options)) {}

}  // namespace mixden
