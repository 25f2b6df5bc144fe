#include "graph/interpreter.hpp"

#include <algorithm>
#include <array>

#include "core/fail.hpp"
#include "core/shapes.hpp"
#include "graph/traversal.hpp"

namespace mixden::detail {
namespace {

class Interpreter {
 public:
  Interpreter(const Node& node, std::span<const void* const> inputs)
      : node_(node), inputs_(inputs), result_(node.size) {
    if (node.op != Op::map) return;
    for (const Tensor& input : node.inputs) sources_.push_back(broadcast_indices(input.shape(), node.shape));
  }

  const std::vector<double>& row(std::size_t row) {
    row_ = row;
    switch (node_.op) {
      case Op::map:
        map();
        break;
      case Op::gather:
        each([&](int i) { return get(0, node_.attributes.indices[i]); });
        break;
      case Op::concatenate:
        concatenate();
        break;
      case Op::sum:
        reduce(Map::add);
        break;
      case Op::max:
        reduce(Map::maximum);
        break;
      case Op::matmul:
        matmul();
        break;
      case Op::scatter_add:
        scatter_add();
        break;
      case Op::apply:
      case Op::partials:
        if (inputs_.size() == 1) {
          apply();
          break;
        }
        [[fallthrough]];
      default:
        each([&](int i) { return get(inputs_.size() - 1, i); });
    }
    return result_;
  }

 private:
  double get(std::size_t input, int index) const {
    const Node& source = node_.input(input);
    return read(source.dtype, inputs_[input], (source.per_row ? row_ * source.size : 0) + index);
  }

  template <class Element>
  void each(Element element) {
    for (int i = 0; i < node_.size; ++i) result_[i] = element(i);
  }

  void map() {
    each([&](int i) {
      std::array<double, 3> x{};
      for (std::size_t k = 0; k < sources_.size(); ++k) x[k] = get(k, sources_[k][i]);
      return evaluate(*node_.attributes.map, x[0], x[1], x[2]);
    });
  }

  void concatenate() {
    for (int outer = 0, at = 0; at < node_.size; ++outer) {
      for (std::size_t k = 0; k < inputs_.size(); ++k) {
        const int width = node_.input(k).last_extent();
        for (int j = 0; j < width; ++j) result_[at++] = get(k, outer * width + j);
      }
    }
  }

  void reduce(Map combine) {
    const int width = node_.input(0).last_extent();
    each([&](int i) {
      double value = get(0, i * width);
      for (int j = 1; j < width; ++j) value = evaluate(combine, value, get(0, i * width + j), 0);
      return value;
    });
  }

  void matmul() {
    const int depth = node_.input(0).last_extent();
    const int width = node_.last_extent();
    each([&](int i) {
      const int o = i % width;
      double value = inputs_.size() > 2 ? get(2, o) : 0;
      for (int k = 0; k < depth; ++k) {
        value += get(0, i / width * depth + k) * get(1, node_.attributes.transposed ? o * depth + k : k * width + o);
      }
      return node_.attributes.map ? evaluate(*node_.attributes.map, value, 0, 0) : value;
    });
  }

  void scatter_add() {
    std::ranges::fill(result_, 0.0);
    auto index = node_.attributes.indices.begin();
    for (std::size_t k = 0; k < inputs_.size(); ++k) {
      for (int j = 0; j < node_.input(k).size; ++j) result_[*index++] += get(k, j);
    }
  }

  void apply() {
    constexpr std::size_t lanes = vector_bytes / sizeof(double);
    const int arity = node_.input(0).last_extent();
    const int outputs = node_.op == Op::partials ? arity + 1 : 1;
    Buffer memory(float64, (2 * arity + outputs) * lanes);
    std::vector<void*> table(arity + outputs);
    for (std::size_t k = 0; k < table.size(); ++k) table[k] = memory.data(k * lanes);
    for (int i = 0; i < node_.size / outputs; ++i) {
      for (int k = 0; k < arity; ++k) memory.set(k * lanes, get(0, i * arity + k));
      node_.attributes.kernel->run(float64, {table.data(), 1, arity, outputs, 1}, memory.data(table.size() * lanes));
      for (int k = 0; k < outputs; ++k) result_[i * outputs + k] = memory[(arity + k) * lanes];
    }
  }

  const Node& node_;
  std::span<const void* const> inputs_;
  std::vector<std::vector<int>> sources_;
  std::vector<double> result_;
  std::size_t row_ = 0;
};

}  // namespace

void interpret(const Node& node, std::span<const void* const> inputs, void* output, std::size_t rows) {
  Interpreter interpreter(node, inputs);
  for (std::size_t row = 0, at = 0; row < rows; ++row) {
    for (const double value : interpreter.row(row)) write(node.dtype, output, at++, value);
  }
}

Tensor interpret(const Node& node) {
  std::vector<Tensor> constants;
  std::vector<const void*> inputs;
  std::optional<std::size_t> rows;
  for (const Tensor& input : node.inputs) {
    inputs.push_back(constants.emplace_back(evaluate(input)).node().values->data());
    if (!input.is_per_row()) continue;
    if (rows && *rows != input.rows())
      fail<ShapeError>("cannot combine tensors of {} and {} rows", *rows, input.rows());
    rows = input.rows();
  }
  Buffer result(node.dtype, rows.value_or(1) * node.size, Buffer::Uninitialized{});
  interpret(node, inputs, result.data(), rows.value_or(1));
  return make_constant(std::move(result), node.shape, rows);
}

Tensor evaluate(const Tensor& tensor) {
  if (tensor.is_traced()) {
    fail<ArgumentError>("a traced tensor of shape {} has no values: it stands for data that a model will be given",
                        to_string(tensor.shape()));
  }
  if (tensor.node().op == Op::constant) return tensor;
  return rewrite({tensor}, [](const Tensor& old, const std::vector<Tensor>&) {
    const Node& node = old.node();
    return node.op == Op::parameter ? make_constant(values_of(*node.variable).copy(), node.shape) : Tensor();
  })[0];
}

const Buffer& values_of(const Variable& variable) {
  if (variable.pending) {
    fail<ArgumentError>(
        "a parameter of shape {} has no values yet: make it part of a Model, or call initialize() on "
        "the module that holds it",
        to_string(variable.shape));
  }
  return variable.values;
}

}  // namespace mixden::detail
