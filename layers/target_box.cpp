#include "layers/target_box.hpp"

#include <algorithm>
#include <cmath>

#include "core/fail.hpp"
#include "core/shapes.hpp"
#include "layers/head.hpp"
#include "layers/standardize.hpp"
#include "mixden/bounds.hpp"
#include "mixden/combinators.hpp"

namespace mixden::detail {
namespace {

Scaling units_within(const std::vector<Interval>& bounds) {
  Scaling units;
  for (const auto& [low, high] : bounds) {
    const bool has_both = std::isfinite(high - low);
    units.mean.push_back(has_both              ? low / 2 + high / 2
                         : std::isfinite(low)  ? low + 1
                         : std::isfinite(high) ? high - 1
                                               : 0);
    units.stddev.push_back(has_both ? (high - low) / std::sqrt(12.0) : 1);
  }
  return units;
}

Tensor all_of(const std::vector<double>& values) { return Tensor::shared({static_cast<int>(values.size())}, values); }

}  // namespace

TargetBox::TargetBox(int targets, std::vector<Interval> bounds, Scaling target)
    : bounds_(std::move(bounds)), units_(std::move(target)) {
  if (bounds_.empty()) bounds_.assign(targets, {-INFINITY, INFINITY});
  if (std::ssize(bounds_) != targets)
    fail<ShapeError>("there are {} bound(s) for {} target(s)", bounds_.size(), targets);
  for (const auto& [low, high] : bounds_) {
    if (!(low < high))
      fail<ArgumentError>("the bounds are {} and {}; the low one must be below the high one", low, high);
  }
  if (units_.mean.empty() && units_.stddev.empty()) units_ = units_within(bounds_);
  if (std::ssize(units_.mean) != targets)
    fail<ShapeError>("the scaling has {} column(s), but there are {} target(s)", units_.mean.size(), targets);
  const ScalingBuffers checked(units_);
}

Distribution TargetBox::place(const Distribution& standard, TargetScaling allowed, int first) const {
  const Shape& event = standard.event_shape();
  const auto own = [&](const std::vector<double>& all) {
    return reshape(slice(all_of(all), first, first + size_of(event)), event);
  };
  const Scaling units = limited_to(allowed, units_);
  Distribution moved = allowed == TargetScaling::none ? standard : Affine(standard, own(units.mean), own(units.stddev));
  const auto is_open = [](Interval bounds) { return std::isinf(bounds.low) && std::isinf(bounds.high); };
  if (std::ranges::all_of(std::span(bounds_).subspan(first, size_of(event)), is_open)) return moved;
  std::vector<double> lows(bounds_.size());
  std::vector<double> highs(bounds_.size());
  std::ranges::transform(bounds_, lows.begin(), &Interval::low);
  std::ranges::transform(bounds_, highs.begin(), &Interval::high);
  return Bounded(moved, own(lows), own(highs));
}

// A draw far out in a heavy tail must not drive the next target's parameters out of range.
Tensor TargetBox::standardised(const Tensor& values, const std::vector<int>& targets) const {
  constexpr double limit = 10;
  const Tensor centred = cast(values, float64) - gather(all_of(units_.mean), targets);
  return limit * tanh(centred / (limit * gather(all_of(units_.stddev), targets)));
}

}  // namespace mixden::detail

mixden::Head mixden::heads::bounded(const Head& head, const std::vector<Interval>& bounds, const Scaling& target) {
  using namespace detail;
  check_head(head);
  const TargetBox box(size_of(head.build(Input(head.width)).event_shape()), bounds, target);
  Head result = head;
  result.build = [=](const Tensor& outputs) { return box.place(head.build(outputs), head.scaling); };
  result.scaling = TargetScaling::none;
  return result;
}
