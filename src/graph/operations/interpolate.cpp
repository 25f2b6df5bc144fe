#include "graph/operations/interpolate.hpp"

#include <algorithm>
#include <cmath>

#include "core/shapes.hpp"
#include "graph/gradient.hpp"
#include "graph/interpreter.hpp"
#include "graph/lowering.hpp"
#include "graph/operations/registry.hpp"
#include "mixden/operations.hpp"

namespace mixden::detail {
namespace {

using Kind = Instruction::Kind;

/// How many knots an element has, without the repeats of its last.
int knots_of(const Node& knots, int element) {
  const int most = knots.last_extent();
  int count = 1;
  while (count < most && (*knots.values)[element * most + count] > (*knots.values)[element * most + count - 1]) ++count;
  return count;
}

/// Where `x` lies in every span between two knots, in plain operations. The work grows with the number of knots.
struct Spans {
  Spans(const Tensor& x, const Tensor& knots) {
    const int most = knots.shape().back();
    const Tensor low = slice(knots, 0, most - 1);
    const Tensor widths = slice(knots, 1, most) - low;
    steepness = where(widths, 1.0 / widths, 0.0);
    along = (expand_dims(x, -1) - low) * steepness;
  }

  Tensor steepness;
  /// From 0 to 1 within the span.
  Tensor along;
};

/// The sum of the knots' values, each weighted by the entry of `spans` before the knot minus the entry after it.
/// `start` is the entry before the first knot.
Tensor blend(const Tensor& values, double start, const Tensor& spans) {
  const Tensor weights = concatenate({Tensor{start}, spans}) - concatenate({spans, Tensor{0.0}});
  return select(matmul(expand_dims(weights, 1), values), 0, 1);
}

Tensor plain_curves(const Tensors& inputs) {
  return blend(inputs[2], 1, minimum(maximum(Spans(inputs[0], inputs[1]).along, 0.0), 1.0));
}

Slot part_of(Slot slot, int element, int size) {
  return {slot.storage, slot.offset + static_cast<std::size_t>(element) * size};
}

/// Two lines for each element of `x`: see `Curves::locate`. The curves and their gradient share them.
const LineList& places_of(const Node& x, const Node& knots, Lowering& lowering) {
  LineList& places = lowering.shelf(x, &knots);
  if (!places.empty()) return places;
  for (int k = 0; const std::size_t line : lowering.lines_of(x)) {
    const LineList own = lowering.transform({.kind = Kind::with_shared,
                                             .dtype = x.dtype,
                                             .inputs = 1,
                                             .outputs = 2,
                                             .shared_kernel = curve_kernels(x.dtype).locate,
                                             .extent = knots_of(knots, k),
                                             .slots = {part_of(lowering.slot_of(knots), k, knots.last_extent())}},
                                            {line}, 2);
    places.insert(places.end(), own.begin(), own.end());
    ++k;
  }
  return places;
}

/// The gradient by the values at the knots. The inputs are x, the knots, and the gradient by the curves.
class SumIntoKnots final : public Operation {
 public:
  std::string_view name() const override { return "sum_into_knots"; }
  Form form(const Tensors& inputs) const override {
    return {join(inputs[1].shape(), {curve_width}), form_of(inputs, 3, 3).dtype, false, true};
  }

  Slot lower_shared(const Tensor& tensor, Lowering& lowering) const override {
    const Node& node = tensor.node();
    const Slot totals = lowering.accumulator(node);
    const int count = node.input(0).size;
    const LineList lines =
        interleave({places_of(node.input(0), node.input(1), lowering), lowering.lines_of(node.input(2))}, count);
    constexpr int width = 2 + curve_width;
    for (int k = 0; k < count; ++k) {
      lowering.emit({.kind = Kind::with_shared,
                     .dtype = node.dtype,
                     .inputs = width,
                     .shared_kernel = curve_kernels(node.dtype).distribute,
                     .slots = {part_of(totals, k, node.size / count)},
                     .lines = pick(lines, iota(width, k * width))});
    }
    return totals;
  }
};

class Interpolate final : public Operation {
 public:
  std::string_view name() const override { return "interpolate"; }
  void save(const Node& /*node*/, NodeWriter& /*fields*/) const override {}

  Form form(const Tensors& inputs) const override {
    Form form = form_of(inputs, 3, 3);
    const Node& knots = inputs[1].node();
    expect(form.shape.size() == 1 && is_literal(inputs[1]) && knots.shape.size() == 2 &&
               knots.shape[0] == form.shape[0] && inputs[2].shape() == join(knots.shape, {curve_width}),
           "the knots or their values do not suit the input");
    for (int k = 0, most = knots.last_extent(); k < form.shape[0]; ++k) {
      const int count = knots_of(knots, k);
      const double last = (*knots.values)[k * most + count - 1];
      expect(count > 1 && std::isfinite(last - (*knots.values)[k * most]), "a curve needs two finite knots");
      for (int i = count; i < most; ++i) expect((*knots.values)[k * most + i] == last, "the knots must ascend");
    }
    form.shape.push_back(curve_width);
    return form;
  }

  void evaluate(const Node& node, Reference& values) const override {
    const int most = node.input(1).last_extent();
    values.each([&](int i) {
      const int k = i / curve_width;
      const double x = values(0, k);
      int at = k * most;
      for (const int end = at + knots_of(node.input(1), k); at + 2 < end && x >= values(1, at + 1);) ++at;
      const int low = at * curve_width + i % curve_width;
      return std::lerp(values(2, low), values(2, low + curve_width),
                       std::clamp((x - values(1, at)) / (values(1, at + 1) - values(1, at)), 0.0, 1.0));
    });
  }

  Tensor expanded(const Tensors& inputs) const override { return plain_curves(inputs); }

  Tensor simplified(const Tensors& inputs, Simplification mode) const override {
    if (mode.fusion && inputs[0].is_per_row() && !inputs[2].is_per_row()) return {};
    return plain_curves(inputs);
  }

  void carry_back(const Tensor& y, const Tensor& g, Backward& backward) const override {
    const Tensors& inputs = y.node().inputs;
    if (backward.needs(y.node(), 2)) backward.add(inputs[2], make_node<SumIntoKnots>({inputs[0], inputs[1], g}));
    if (!backward.needs(y.node(), 0)) return;
    const auto [steepness, along] = Spans(inputs[0], inputs[1]);
    backward.add(inputs[0], sum(chain(g, blend(inputs[2], 0, (along >= 0.0) * (along < 1.0) * steepness))));
  }

  LineList lower(const Node& node, Lowering& lowering) const override {
    const LineList& places = places_of(node.input(0), node.input(1), lowering);
    const int count = node.input(0).size;
    LineList results;
    for (int k = 0; k < count; ++k) {
      const LineList own =
          lowering.transform({.kind = Kind::with_shared,
                              .dtype = node.dtype,
                              .inputs = 2,
                              .outputs = curve_width,
                              .shared_kernel = curve_kernels(node.dtype).interpolate,
                              .slots = {part_of(lowering.early_slot(node.input(2)), k, node.input(2).size / count)}},
                             pick(places, iota(2, 2 * k)), curve_width);
      results.insert(results.end(), own.begin(), own.end());
    }
    return results;
  }
};

}  // namespace

Tensor ops::read_interpolate(const SavedNode& saved) { return make_node<Interpolate>(saved.inputs()); }

Tensor interpolate(const Tensor& x, const Tensor& knots, const Tensor& values) {
  return make_node<Interpolate>({x, cast(knots, x.dtype()), cast(values, x.dtype())});
}

}  // namespace mixden::detail
