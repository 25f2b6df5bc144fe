#include "distributions/families/formula.hpp"

#include "core/fail.hpp"
#include "core/shapes.hpp"
#include "core/text.hpp"
#include "graph/simplify.hpp"
#include "graph/traversal.hpp"
#include "mixden/operations.hpp"

namespace mixden::detail {

Formula::Formula(const std::vector<Tensor>& inputs, const Tensor& result) {
  NodeMap<Positions> positions;
  for (const Tensor& input : inputs) {
    positions[&input.node()] = iota(input.size(), arity_);
    arity_ += input.size();
  }
  std::vector<Tensor> plain = simplify({result}, {.fusion = false});
  const auto expand = [](const Tensor& old, const Tensors& sources) { return old.node().op->expanded(sources); };
  for (std::vector<Tensor> before; !same_nodes(before, plain);) plain = rewrite(before = plain, expand);
  for (const Tensor& tensor : sorted(plain, [&](const Node& node) { return positions.contains(&node); })) {
    std::vector<Positions> operands;
    for (const Tensor& input : tensor.node().inputs) operands.push_back(positions.at(&input.node()));
    positions[&tensor.node()] = add_node(tensor.node(), operands);
  }
  const int last = positions.at(&plain[0].node())[0];
  if (steps_.empty() || last != arity_ + std::ssize(steps_) - 1) add({Map::maximum, {last, last}});
}

Formula::Formula(Words& words) : arity_(words.count()) {
  for (int left = words.count(); left > 0; --left) {
    const std::string_view name = words.next();
    Step step{.map = map_named(name), .stops_gradient = name == "stop_gradient"};
    if (step.arity() == 0 && name != "constant")
      fail<DataError>("\"{}\" is not a known step of a formula", leading_bytes(name, 60));
    if (step.arity() == 0) step.constant = words.number();
    for (int k = 0; k < step.arity(); ++k) step.operands[k] = words.index(arity_ + static_cast<int>(steps_.size()));
    add(step);
  }
}

std::string Formula::text() const {
  std::string result = fmt::format("{} {}", arity_, steps_.size());
  for (const Step& step : steps_) {
    result += step.arity() == 0 ? fmt::format(" constant {}", step.constant)
                                : fmt::format(" {}", step.map ? name_of(*step.map) : "stop_gradient");
    for (int k = 0; k < step.arity(); ++k) result += fmt::format(" {}", step.operands[k]);
  }
  return result;
}

int Formula::add(const Step& step) {
  steps_.push_back(step);
  return arity_ + static_cast<int>(steps_.size()) - 1;
}

Formula::Positions Formula::add_node(const Node& node, const std::vector<Positions>& inputs) {
  Positions result;
  if (node.values && !node.per_row) {
    for (int i = 0; i < node.size; ++i) result.push_back(add({std::nullopt, {}, (*node.values)[i]}));
  } else if (const std::optional<Map> map = node.op->map()) {
    std::vector<Step> steps(node.size, {map});
    for (std::size_t k = 0; k < inputs.size(); ++k) {
      for (int i = 0; const int from : broadcast_indices(node.input(k).shape, node.shape))
        steps[i++].operands[k] = inputs[k][from];
    }
    for (const Step& step : steps) result.push_back(add(step));
  } else {
    Positions all;
    for (const Positions& input : inputs) all.insert(all.end(), input.begin(), input.end());
    for (const int from : node.op->sources(node)) {
      const Step stop{.map = std::nullopt, .operands = {all[from]}, .stops_gradient = true};
      result.push_back(node.op->passes_gradient(0) ? all[from] : add(stop));
    }
  }
  if (!result.empty()) return result;
  fail<ArgumentError>("a formula uses {}; it must be made of tensor operations on its arguments and constants",
                      inputs.empty()               ? "noise, or a tensor that it captured"
                      : node.op->name() == "apply" ? "a query that is not in closed form"
                                                   : node.op->name());
}

Tensor Formula::operator()(std::vector<Tensor> values) const {
  for (const Step& step : steps_) {
    std::vector<Tensor> operands;
    operands.reserve(step.arity());
    for (int k = 0; k < step.arity(); ++k) operands.push_back(values[step.operands[k]]);
    values.push_back(step.map              ? make_map(*step.map, operands)
                     : step.stops_gradient ? stop_gradient(operands[0])
                                           : Tensor(step.constant));
  }
  return values.back();
}

double Formula::operator()(std::vector<double> values) const {
  values.reserve(values.size() + steps_.size());
  for (const auto& [map, at, constant, stops_gradient] : steps_) {
    values.push_back(map              ? evaluate(*map, values[at[0]], values[at[1]], values[at[2]])
                     : stops_gradient ? values[at[0]]
                                      : constant);
  }
  return values.back();
}

}  // namespace mixden::detail
