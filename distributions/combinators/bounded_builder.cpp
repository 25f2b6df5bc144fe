// `Bounded` carries its box down to the parts that can be truncated. Shifts and scales go down with it, so that the
// bounds come last and in float64, where no rounding can put a value on the wrong side.
#include <algorithm>

#include "distributions/combinators/independent.hpp"
#include "distributions/combinators/joint.hpp"
#include "distributions/combinators/mixture.hpp"
#include "distributions/families/elliptical.hpp"
#include "distributions/registry.hpp"
#include "graph/node.hpp"
#include "mixden/combinators.hpp"

namespace mixden::detail {
namespace {

/// low ≤ shift + scale · Y ≤ high. Each tensor ends in the event's shape, and only shift and scale have batch axes.
struct Box {
  Tensor low;
  Tensor high;
  Tensor shift;
  Tensor scale;

  bool is_everything() const {
    const auto is_infinite = [](double x) { return std::isinf(x); };
    return std::ranges::all_of(low.values(), is_infinite) && std::ranges::all_of(high.values(), is_infinite);
  }

  Distribution in_units(const Distribution& standard) const {
    const bool is_same = is_known_within(shift, domains::zero) && is_known_within(scale, domains::one);
    return is_same && (standard.dtype() == float64 || standard.impl().is_discrete(0)) ? standard
                                                                                      : Affine(standard, shift, scale);
  }
};

Distribution within(const Distribution& distribution, const Box& box);

Distribution blocks_within(const std::vector<Distribution>& blocks, const Box& box) {
  std::vector<Distribution> result;
  int end = 0;
  for (const Distribution& block : blocks) {
    const int begin = std::exchange(end, end + block.impl().event_size());
    const auto own = [&](const Tensor& x) {
      return reshape(slice(x, begin, end), join(drop_last(x.shape()), block.event_shape()));
    };
    result.push_back(within(block, {own(box.low), own(box.high), own(box.shift), own(box.scale)}));
  }
  return Blockwise::batched(result);
}

Distribution mixture_within(const DistributionImpl& mixture, Box box) {
  for (Tensor* unit : {&box.shift, &box.scale}) {
    if (unit->rank() > mixture.event_rank()) *unit = insert_axes(*unit, mixture.part_axes(1), mixture.event_rank());
  }
  Spec spec = mixture.spec();
  for (Distribution& component : std::span(spec.parts).subspan(1)) component = within(component, box);
  return make_distribution(std::move(spec));
}

Distribution within(const Distribution& distribution, const Box& box) {
  const DistributionImpl& impl = distribution.impl();
  if (box.is_everything()) return box.in_units(distribution);
  const auto scaled = [&](const char* name) { return box.scale * cast(distribution.parameter(name), float64); };
  if (distribution.kind() == "affine")
    return within(distribution.parts()[0], {box.low, box.high, box.shift + scaled("shift"), scaled("scale")});
  if (distribution.kind() == "normal")
    return TruncatedNormal(box.shift + scaled("loc"), scaled("scale"), box.low, box.high);
  if (dynamic_cast<const MixtureImpl*>(&impl)) return mixture_within(impl, box);
  if (impl.event_rank() == 0) return Truncated(box.in_units(distribution), box.low, box.high);
  if (dynamic_cast<const EllipticalImpl*>(&impl))
    return make_bounded({"bounded", {{"low", box.low}, {"high", box.high}}, {impl.moved(box.shift, box.scale)}});
  if (const auto* independent = dynamic_cast<const IndependentImpl*>(&impl); independent && impl.event_rank() == 1)
    return blocks_within(independent->blocks(), box);
  if (const auto* joint = dynamic_cast<const JointImpl*>(&impl); joint && !joint->is_dependent())
    return blocks_within(joint->blocks(), box);
  fail<ArgumentError>("{} cannot be bounded as a whole; bound its parts, or give its layer the bounds",
                      to_string(distribution));
}

Distribution bounded(const Distribution& base, const Tensor& low, const Tensor& high) {
  const Shape& event = base.event_shape();
  for (const Tensor& bound : {low, high}) {
    if (!is_literal(bound)) fail<ArgumentError>("bounded: a bound must be a constant that all rows share");
    if (bound.rank() > 0 && bound.shape() != event) {
      fail<ShapeError>("bounded: a bound has the shape {}, but the event shape is {}", to_string(bound.shape()),
                       to_string(event));
    }
  }
  check_domain(high - low, domains::positive_or_infinite, "bounded: high - low");
  return within(
      base, {broadcast_to(low, event), broadcast_to(high, event), broadcast_to(0.0, event), broadcast_to(1.0, event)});
}

}  // namespace
}  // namespace mixden::detail

mixden::Bounded::Bounded(const Distribution& base, const Tensor& low, const Tensor& high)
    : Distribution(detail::bounded(base, low, high)) {}
