#include <algorithm>
#include <array>
#include <numbers>

#include "core/fail.hpp"
#include "core/shapes.hpp"
#include "graph/gradient.hpp"
#include "graph/interpreter.hpp"
#include "graph/lowering.hpp"
#include "graph/operations/registry.hpp"
#include "mixden/operations.hpp"

namespace mixden {
namespace detail {
namespace {

/// One of the maps of kernels/map.hpp, with broadcasting.
class Elementwise final : public Operation {
 public:
  explicit Elementwise(Map map) : map_(map) {}

  std::string_view name() const override { return name_of(map_); }
  std::optional<Map> map() const override { return map_; }
  void save(const Node& /*node*/, NodeWriter& /*fields*/) const override {}
  bool is_mostly_zero(const Node& /*node*/) const override { return map_ == Map::relu || map_ == Map::relu_slope; }

  Form form(const Tensors& inputs) const override {
    Form form = form_of(inputs, arity_of(map_), arity_of(map_));
    for (const Tensor& input : inputs) form.shape = broadcast_shapes(form.shape, input.shape(), name());
    return form;
  }

  void evaluate(const Node& node, Reference& values) const override {
    std::vector<std::vector<int>> from;
    from.reserve(node.inputs.size());
    for (const Tensor& input : node.inputs) from.push_back(broadcast_indices(input.shape(), node.shape));
    values.each([&](int i) {
      std::array<double, 3> x{};
      for (std::size_t k = 0; k < from.size(); ++k) x[k] = values(k, from[k][i]);
      return detail::evaluate(map_, x[0], x[1], x[2]);
    });
  }

  bool passes_gradient(std::size_t input) const override {
    return map_ != Map::floor && map_ != Map::less && map_ != Map::less_equal && map_ != Map::equal &&
           (map_ != Map::where || input > 0);
  }

  void carry_back(const Tensor& y, const Tensor& g, Backward& backward) const override {
    const Node& node = y.node();
    for (std::size_t k = 0; k < node.inputs.size(); ++k) {
      if (backward.needs(node, k)) backward.add(node.inputs[k], through_map(map_, node.inputs, y, g, k));
    }
  }

  LineList lower(const Node& node, Lowering& lowering) const override {
    std::vector<LineList> arguments;
    arguments.reserve(node.inputs.size());
    for (const Tensor& input : node.inputs)
      arguments.push_back(pick(lowering.lines_of(input.node()), broadcast_indices(input.shape(), node.shape)));
    return lowering.transform({.dtype = node.dtype,
                               .inputs = arity_of(map_),
                               .outputs = 1,
                               .kernel = map_kernel(map_, node.dtype),
                               .in_place = true},
                              interleave(arguments, node.size), node.size);
  }

  Slot lower_shared(const Tensor& tensor, Lowering& lowering) const override {
    const Node& node = tensor.node();
    SharedStep step{
        [kernel = map_kernel(map_, node.dtype), arity = arity_of(map_), count = static_cast<std::size_t>(node.size)](
            void* const* operands) { kernel({operands, 1, arity, 1, count}); },
        {}};
    for (const Tensor& x : node.inputs) {
      step.inputs.push_back(x.size() == node.size ? lowering.slot_of(x.node())
                            : is_literal(x)       ? lowering.hold(broadcast_to(x, node.shape))
                                                  : lowering.copy(node, {x}, broadcast_indices(x.shape(), node.shape)));
    }
    return lowering.compute(node, node.size, std::move(step));
  }

 private:
  Map map_;
};

}  // namespace

Tensor ops::read_map(Map map, const SavedNode& saved) { return make_node<Elementwise>(saved.inputs(), map); }

Tensor make_map(Map map, std::vector<Tensor> arguments) {
  const DType dtype = common_dtype(arguments);
  for (Tensor& argument : arguments) argument = cast(argument, dtype);
  return make_node<Elementwise>(std::move(arguments), map);
}

Tensor through_map(Map map, const Tensors& x, const Tensor& y, const Tensor& g, std::size_t k) {
  switch (map) {
    case Map::negate:
      return -g;
    case Map::abs:
      return where(x[0] < 0.0, -g, where(x[0] > 0.0, g, 0.0));
    case Map::square:
      return chain(g, x[0] + x[0]);
    case Map::sqrt:
      return chain(g, 0.5 / y);
    case Map::exp:
      return chain(g, y);
    case Map::expm1:
      return chain(g, exp(x[0]));
    case Map::log:
      return chain(g, 1.0 / x[0]);
    case Map::log1p:
      return chain(g, 1.0 / (1.0 + x[0]));
    case Map::sin:
      return chain(g, cos(x[0]));
    case Map::cos:
      return chain(g, -sin(x[0]));
    case Map::erfc:
      return chain(g, -2 * std::numbers::inv_sqrtpi * exp(-square(x[0])));
    case Map::erfcx:
      return chain(g, 2.0 * (x[0] * y - std::numbers::inv_sqrtpi));
    case Map::log1pmx:
      return chain(g, -x[0] / (1.0 + x[0]));
    case Map::lgamma:
      return chain(g, digamma(x[0]));
    case Map::stirling:
      return chain(g, make_map(Map::stirling_derivative, {x[0]}));
    case Map::tanh:
      return make_map(Map::tanh_slope, {g, y});
    case Map::sigmoid:
      return make_map(Map::sigmoid_slope, {g, y});
    case Map::softplus:
      return make_map(Map::softplus_slope, {g, y});
    case Map::relu:
      return make_map(Map::relu_slope, {g, y});
    case Map::elu:
      return make_map(Map::elu_slope, {g, y});
    case Map::add:
      return g;
    case Map::subtract:
      return k == 0 ? g : -g;
    case Map::multiply:
    case Map::chain:
      return chain(g, x[1 - k]);
    case Map::divide:
      return chain(g, k == 0 ? 1.0 / x[1] : -y / x[1]);
    case Map::maximum:
    case Map::minimum: {
      const Tensor second_wins = map == Map::maximum ? x[0] < x[1] : x[1] < x[0];
      return k == 0 ? where(second_wins, 0.0, g) : where(second_wins, g, 0.0);
    }
    case Map::where:
      return k == 1 ? where(x[0], g, 0.0) : where(x[0], 0.0, g);
    default:
      fail<ArgumentError>("{} has no gradient", name_of(map));
  }
}

}  // namespace detail

using detail::make_map;
using detail::Map;

Tensor operator-(const Tensor& x) { return make_map(Map::negate, {x}); }
Tensor operator+(const Tensor& a, const Tensor& b) { return make_map(Map::add, {a, b}); }
Tensor operator-(const Tensor& a, const Tensor& b) { return make_map(Map::subtract, {a, b}); }
Tensor operator*(const Tensor& a, const Tensor& b) { return make_map(Map::multiply, {a, b}); }
Tensor operator/(const Tensor& a, const Tensor& b) { return make_map(Map::divide, {a, b}); }
Tensor maximum(const Tensor& a, const Tensor& b) { return make_map(Map::maximum, {a, b}); }
Tensor minimum(const Tensor& a, const Tensor& b) { return make_map(Map::minimum, {a, b}); }
Tensor operator<(const Tensor& a, const Tensor& b) { return make_map(Map::less, {a, b}); }
Tensor operator<=(const Tensor& a, const Tensor& b) { return make_map(Map::less_equal, {a, b}); }
Tensor equal(const Tensor& a, const Tensor& b) { return make_map(Map::equal, {a, b}); }
Tensor where(const Tensor& condition, const Tensor& yes, const Tensor& no) {
  return make_map(Map::where, {condition, yes, no});
}
Tensor abs(const Tensor& x) { return make_map(Map::abs, {x}); }
Tensor floor(const Tensor& x) { return make_map(Map::floor, {x}); }
Tensor square(const Tensor& x) { return make_map(Map::square, {x}); }
Tensor sqrt(const Tensor& x) { return make_map(Map::sqrt, {x}); }
Tensor exp(const Tensor& x) { return make_map(Map::exp, {x}); }
Tensor expm1(const Tensor& x) { return make_map(Map::expm1, {x}); }
Tensor log(const Tensor& x) { return make_map(Map::log, {x}); }
Tensor log1p(const Tensor& x) { return make_map(Map::log1p, {x}); }
Tensor sin(const Tensor& x) { return make_map(Map::sin, {x}); }
Tensor cos(const Tensor& x) { return make_map(Map::cos, {x}); }
Tensor erfc(const Tensor& x) { return make_map(Map::erfc, {x}); }
Tensor lgamma(const Tensor& x) { return make_map(Map::lgamma, {x}); }
Tensor digamma(const Tensor& x) { return make_map(Map::digamma, {x}); }
Tensor relu(const Tensor& x) { return make_map(Map::relu, {x}); }
Tensor elu(const Tensor& x) { return make_map(Map::elu, {x}); }
Tensor tanh(const Tensor& x) { return make_map(Map::tanh, {x}); }
Tensor sigmoid(const Tensor& x) { return make_map(Map::sigmoid, {x}); }
Tensor softplus(const Tensor& x) { return make_map(Map::softplus, {x}); }

}  // namespace mixden
