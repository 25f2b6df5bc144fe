#include "distributions/families/formula.hpp"

#include "core/fail.hpp"
#include "core/shapes.hpp"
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
  const std::vector<Tensor> plain = simplify({result}, {.fusion = false});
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
      fail<DataError>("\"{}\" is not a known step of a formula", name.substr(0, 60));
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
  const int width = inputs.empty() ? 0 : node.input(0).last_extent();
  const auto fold = [&](Map map, const auto& term) {
    int total = term(0);
    for (int j = 1; j < width; ++j) total = add({map, {total, term(j)}});
    result.push_back(total);
  };
  std::vector<Positions> sources;
  for (std::size_t k = 0; node.op == Op::map && k < inputs.size(); ++k)
    sources.push_back(broadcast_indices(node.input(k).shape, node.shape));
  for (int i = 0; std::ssize(result) < node.size; ++i) {
    if (node.op == Op::constant && !node.per_row) {
      result.push_back(add({std::nullopt, {}, (*node.values)[i]}));
    } else if (node.op == Op::map) {
      Step step{node.attributes.map};
      for (std::size_t k = 0; k < inputs.size(); ++k) step.operands[k] = inputs[k][sources[k][i]];
      result.push_back(add(step));
    } else if (node.op == Op::cast || node.op == Op::reshape || node.op == Op::spread) {
      result = inputs[0];
    } else if (node.op == Op::stop_gradient) {
      if (!node.attributes.name.empty())
        fail<ArgumentError>("a family's function refuses a gradient: {}", node.attributes.name);
      result.push_back(add({.map = std::nullopt, .operands = {inputs[0][i]}, .stops_gradient = true}));
    } else if (node.op == Op::gather) {
      result.push_back(inputs[0][node.attributes.indices[i]]);
    } else if (node.op == Op::concatenate) {
      for (std::size_t k = 0; k < inputs.size(); ++k) {
        const int own = node.input(k).last_extent();
        for (int j = 0; j < own; ++j) result.push_back(inputs[k][i * own + j]);
      }
    } else if (node.op == Op::sum || node.op == Op::max) {
      fold(node.op == Op::sum ? Map::add : Map::maximum, [&](int j) { return inputs[0][i * width + j]; });
    } else if (node.op == Op::matmul) {
      const int outputs = node.last_extent();
      fold(Map::add, [&](int j) {
        return add({Map::multiply, {inputs[0][i / outputs * width + j], inputs[1][j * outputs + i % outputs]}});
      });
    } else {
      fail<ArgumentError>(
          "a family's function uses {}; it must be made of tensor operations on its arguments and constants",
          node.op == Op::apply ? "a query that is not in closed form" : "noise, or a tensor that it captured");
    }
  }
  return result;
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
