#include "graph/operations/gate.hpp"

#include "graph/gradient.hpp"
#include "graph/operations/random.hpp"

namespace mixden::detail {
namespace {

/// The derivative of a Gate, which has computed it along with its result.
class GateSlope final : public Operation {
 public:
  std::string_view name() const override { return "gate_slope"; }
  Form form(const Tensors& inputs) const override { return form_of(inputs, 1, 1); }
  LineList lower(const Node& node, Lowering& lowering) const override { return lowering.shelf(node.input(0), nullptr); }
};

/// A SiLU, a dropout, or a SiLU followed by a dropout. With dropout, the noise is the first input, as in the plain
/// form, since a graph's sources of noise are numbered in the order in which they are met.
struct Gate final : Operation {
  Gate(bool silu, bool slope, Dropping dropout = {}) : has_silu(silu), has_slope(slope), dropping(dropout) {}

  std::string_view name() const override { return "gate"; }
  Form form(const Tensors& inputs) const override { return form_of(inputs, 1, 2); }

  void carry_back(const Tensor& y, const Tensor& g, Backward& backward) const override {
    const Tensors& inputs = y.node().inputs;
    backward.add(inputs.back(), chain(g, make_node<GateSlope>({has_slope ? y : make_node<Gate>(inputs, true, true)})));
  }

  LineList lower(const Node& node, Lowering& lowering) const override {
    const Gates& kernels = gates(node.dtype);
    Instruction gate{.dtype = node.dtype, .inputs = 1, .outputs = has_slope ? 2 : 1, .in_place = true};
    if (node.inputs.size() == 2) {
      // The kernel draws the same noise itself, so the lines of that input are never computed.
      gate.kind = Instruction::Kind::drop;
      gate.stream = lowering.noise_stream(node.input(0));
      gate.drop_kernel = has_silu ? kernels.silu_and_dropout : kernels.dropout;
      gate.dropping = dropping;
    } else {
      gate.kernel = has_slope ? kernels.silu_and_slope : kernels.silu;
    }
    const LineList lines = lowering.transform(gate, lowering.lines_of(node.inputs.back().node()),
                                              static_cast<std::size_t>(node.size) * gate.outputs);
    LineList results;
    for (std::size_t k = 0; k < lines.size(); ++k)
      (k % gate.outputs == 0 ? results : lowering.shelf(node, nullptr)).push_back(lines[k]);
    return results;
  }

  bool has_silu;
  bool has_slope;
  Dropping dropping;
};

bool is_number(const Tensor& x) { return is_literal(x) && x.rank() == 0; }

/// Whether the node applies `map` to a tensor and a scalar literal.
bool is_with_number(const Node& node, Map map) { return node.op->map() == map && is_number(node.inputs[1]); }

/// Fuses where(noise < rate, 0, x · gain). Gives an empty tensor for any other form.
Tensor fused_dropout(const Node& condition, const Tensor& dropped, const Node& kept) {
  if (!is_with_number(condition, Map::less) || !is_number(dropped) || dropped.item() != 0 ||
      !is_with_number(kept, Map::multiply))
    return {};
  const Tensor& noise = condition.inputs[0];
  const Tensor& x = kept.inputs[0];
  if (!noise.node().as<ops::Random>() || noise.shape() != x.shape() || !x.is_per_row()) return {};
  const bool follows_silu = x.node().as<Gate>() && x.node().inputs.size() == 1;
  return make_node<Gate>({noise, follows_silu ? x.node().inputs[0] : x}, follows_silu, true,
                         Dropping{condition.inputs[1].item(), kept.inputs[1].item()});
}

}  // namespace

Tensor fused_gate(Map map, const Tensors& arguments, bool training) {
  if (map == Map::where) return fused_dropout(arguments[0].node(), arguments[1], arguments[2].node());
  const Node& x = arguments[0].node();
  const bool is_silu = map == Map::multiply && x.per_row && x.traced && arguments[1].node().op->map() == Map::sigmoid &&
                       &arguments[1].node().input(0) == &x;
  return is_silu ? make_node<Gate>({arguments[0]}, true, training) : Tensor();
}

}  // namespace mixden::detail
