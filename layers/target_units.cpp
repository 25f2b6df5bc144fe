#include "layers/target_units.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <unordered_set>

#include "distributions/impl.hpp"
#include "distributions/registry.hpp"
#include "distributions/structure.hpp"
#include "graph/traversal.hpp"
#include "layers/standardize.hpp"
#include "state/units.hpp"
#include "state/walk.hpp"

namespace mixden::detail {
namespace {

/// Whether scaling leaves a constant unchanged: it holds only 0 and infinities, as a hurdle's mass and bounds do.
bool stays(const Tensor& value) {
  return is_literal(value) && std::ranges::all_of(value.values(), [](double x) { return x == 0 || std::isinf(x); });
}

/// Whether all parts are in the distribution's own units: no bijector lies between.
bool keeps_units(const Distribution& distribution) {
  const std::string& kind = distribution.kind();
  return kind != "affine" && kind != "transformed" && std::ranges::all_of(distribution.parts(), keeps_units);
}

}  // namespace

Distribution in_units(const Distribution& standard, const Tensor& shift, const Tensor& scale) {
  const DistributionImpl& impl = standard.impl();
  Spec spec = impl.spec();
  const auto move_part = [&](std::size_t k, const std::function<Tensor(const Tensor&)>& suit) {
    return (spec.parts[k] = in_units(spec.parts[k], shift.defined() ? suit(shift) : shift, suit(scale))).defined();
  };
  if (spec.kind == "deterministic" || spec.kind == "truncated") {
    const auto is_fixed = [](const auto& parameter) { return stays(parameter.second); };
    if (shift.defined() || !std::ranges::all_of(spec.parameters, is_fixed)) return {};
    if (!spec.parts.empty() && !move_part(0, linear)) return {};
  } else if (spec.parts.empty()) {
    return impl.moved(shift.defined() ? shift : Tensor(0.0), scale);
  } else if (spec.kind == "independent") {
    if (!move_part(0, linear)) return {};
  } else if (spec.kind == "mixture" || spec.kind == "mixture_same_family") {
    for (std::size_t k = 1; k < spec.parts.size(); ++k) {
      if (!move_part(k, [&](const Tensor& x) { return insert_axes(x, impl.part_axes(k), impl.event_rank()); }))
        return {};
    }
  } else if (spec.kind == "blockwise" && spec.options.contains("batched") && spec.arguments.empty()) {
    for (int k = 0, end = 0; k < std::ssize(spec.parts); ++k) {
      const Shape event = spec.parts[k].event_shape();
      const int begin = std::exchange(end, end + size_of(event));
      if (!move_part(k,
                     [&](const Tensor& x) { return reshape(slice(x, begin, end), join(drop_last(x.shape()), event)); }))
        return {};
    }
  } else {
    return {};
  }
  return make_distribution(std::move(spec));
}

std::vector<OpenUnits> open_units(const Model& model, const Distribution& output) {
  if (!keeps_units(output)) return {};
  // The walk ends at the heads' own products, so that it meets no head whose prediction only feeds a later one.
  std::unordered_set<const Variable*> near;
  for (const Tensor& tensor : sorted(all_tensors(output), [](const Node& node) { return node.op->name() == "matmul"; }))
    near.insert(tensor.node().variable.get());
  const Tree tree = walk(model);
  std::vector<OpenUnits> found;
  for (const auto& [path, scale] : tree.parameters) {
    if (!path.ends_with(scale_name) || !near.contains(&scale.variable())) continue;
    const auto beside = [&, head = parent_path(path)](std::string_view name) {
      const auto entry = tree.parameters.find(join_path(head, name));
      return entry == tree.parameters.end() ? Parameter() : entry->second;
    };
    const OpenUnits units{beside(shift_name), scale, beside("kernel")};
    const Parameter bias = beside("bias");
    if (units.kernel.defined() && units.kernel.variable().is_fresh && (!bias.defined() || bias.variable().is_fresh) &&
        scale.size() == output.impl().event_size()) {
      found.push_back(units);
    }
  }
  return found;
}

void OpenUnits::settle(const Scaling& target) const {
  const Scaling own = limited_to(shift.defined() ? TargetScaling::shift_and_scale : TargetScaling::scale, target);
  for (std::size_t k = 0; k < own.mean.size() && scale.dtype() == float32; ++k) {
    // Beyond these, rounding blurs a twentieth of the spread, or a variance leaves float32's range.
    const bool is_blurred = std::abs(own.mean[k]) * std::numeric_limits<float>::epsilon() > own.stddev[k] / 20;
    if (!is_blurred && own.stddev[k] > 1e-17 && own.stddev[k] < 1e17) continue;
    fail<DataError>(
        "the target is about {:g} ± {:g}, which float32 cannot resolve; give the DistributionLayer a Scaling::of(y), "
        "which works in float64",
        target.mean[k], target.stddev[k]);
  }
  if (shift.defined()) Parameter(shift).assign(own.mean);
  Parameter(scale).assign(own.stddev);
  kernel.variable().is_fresh = false;
}

}  // namespace mixden::detail
