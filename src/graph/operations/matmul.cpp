#include <algorithm>

#include "core/fail.hpp"
#include "core/shapes.hpp"
#include "graph/gradient.hpp"
#include "graph/interpreter.hpp"
#include "graph/lowering.hpp"
#include "graph/operations/registry.hpp"
#include "kernels/products.hpp"
#include "kernels/sparse_products.hpp"
#include "mixden/operations.hpp"

namespace mixden {
namespace detail {
namespace {

using Kind = Instruction::Kind;

/// Null unless a ReLU, or its slope, has zeroed much of `x`, and the product is large enough to gain by that.
const SparseProducts* sparse_products_for(const Node& x, int outputs) {
  const SparseProducts* kernels = sparse_products(x.dtype);
  const bool gains = kernels && x.op->is_mostly_zero(x) && x.last_extent() >= 64 && outputs >= kernels->fewest_outputs;
  return gains ? kernels : nullptr;
}

/// Part number `part` of `parts` equal parts of a list.
LineList part_of(const LineList& lines, int part, int parts) {
  const std::ptrdiff_t size = std::ssize(lines) / parts;
  return {lines.begin() + part * size, lines.begin() + (part + 1) * size};
}

/// The gradient by the matrices of a Matmul: for each, the sum over rows and leading axes of the outer products of the
/// two inputs' last axes.
class OuterRows final : public Operation {
 public:
  explicit OuterRows(Shape batch) : batch_(std::move(batch)) {}

  std::string_view name() const override { return "outer_rows"; }

  Form form(const Tensors& inputs) const override {
    return {join(batch_, {inputs[0].shape().back(), inputs[1].shape().back()}), form_of(inputs, 2, 2).dtype, false,
            true};
  }

  Slot lower_shared(const Tensor& tensor, Lowering& lowering) const override {
    const Node& node = tensor.node();
    const Slot slot = lowering.accumulator(node, node.input(0).size == node.input(0).last_extent());
    const LineList x = lowering.lines_of(node.input(0));
    const LineList g = lowering.lines_of(node.input(1));
    const int count = size_of(batch_);
    Instruction outer{.kind = Kind::outer_rows,
                      .dtype = node.dtype,
                      .inputs = node.input(0).last_extent(),
                      .outputs = node.input(1).last_extent()};
    outer.sparse = sparse_products_for(node.input(0), outer.outputs);
    lowering.need_scratch((outer.sparse ? sparse_scratch(0) : product_scratch(outer.inputs, outer.outputs)) *
                          bytes_of(node.dtype));
    for (int k = 0; k < count; ++k) {
      outer.slots = {{slot.storage, static_cast<std::size_t>(node.size / count * k)}};
      outer.lines = interleave({part_of(x, k, count), part_of(g, k, count)}, x.size() / count / outer.inputs);
      lowering.emit(outer);
    }
    return slot;
  }

 private:
  Shape batch_;
};

/// x · matrix, for a shared matrix. A batch of matrices has leading axes; x then has the same leading axes and two
/// more, and each matrix multiplies its own part of x. Fusion adds a third input, with a bias for each matrix, and an
/// activation.
class Matmul final : public Operation {
 public:
  explicit Matmul(bool transposed = false, std::optional<Map> activation = std::nullopt)
      : transposed_(transposed), activation_(activation) {}

  std::string_view name() const override { return "matmul"; }
  void save(const Node& /*node*/, NodeWriter& /*fields*/) const override {}
  bool is_mostly_zero(const Node& /*node*/) const override { return activation_ == Map::relu; }

  Form form(const Tensors& inputs) const override {
    Form form = form_of(inputs, 2, 3);
    const Shape& matrix = inputs[1].shape();
    if (form.shape.empty() || matrix.size() < 2 || form.shape.back() != matrix.end()[transposed_ ? -1 : -2] ||
        (matrix.size() > 2 &&
         (form.shape.size() != matrix.size() || drop_last(form.shape, 2) != drop_last(matrix, 2)))) {
      fail<ShapeError>("matmul: cannot multiply shape {} by shape {}", to_string(form.shape), to_string(matrix));
    }
    expect(!inputs[1].is_per_row(), "the matrix must be shared");
    form.shape.back() = matrix.end()[transposed_ ? -2 : -1];
    return form;
  }

  void evaluate(const Node& node, Reference& values) const override {
    const int depth = node.input(0).last_extent();
    const int width = node.last_extent();
    const int each_matrix = node.size / matrices(node);
    values.each([&](int i) {
      const int o = i % width;
      const int first = i / each_matrix * depth * width;
      double value = node.inputs.size() > 2 ? values(2, i / each_matrix * width + o) : 0;
      for (int k = 0; k < depth; ++k)
        value += values(0, i / width * depth + k) * values(1, first + (transposed_ ? o * depth + k : k * width + o));
      return activation_ ? detail::evaluate(*activation_, value, 0, 0) : value;
    });
  }

  Tensor expanded(const Tensors& inputs) const override {
    return sum(expand_dims(inputs[0], -1) * (inputs[1].rank() > 2 ? expand_dims(inputs[1], -3) : inputs[1]), -2);
  }

  Tensor rebuilt(const Tensors& inputs) const override {
    return inputs[1].is_per_row() ? matmul(inputs[0], inputs[1]) : Tensor();
  }

  Tensor fused_with(Map map, const Tensors& arguments) const override {
    const Node& product = arguments[0].node();
    if (!product.per_row || activation_) return {};
    // These activations have a slope that follows from their output, so the sum before them need not be kept.
    if (map == Map::relu || map == Map::elu || map == Map::tanh || map == Map::sigmoid || map == Map::softplus)
      return make_node<Matmul>(product.inputs, false, map);
    const Shape batch = drop_last(product.input(1).shape, 2);
    const Shape bias = batch.empty() ? Shape{product.last_extent()} : join(batch, {1, product.last_extent()});
    if (map != Map::add || product.inputs.size() > 2 || arguments[1].is_per_row() || arguments[1].shape() != bias)
      return {};
    return make_node<Matmul>({product.inputs[0], product.inputs[1], arguments[1]});
  }

  void carry_back(const Tensor& y, const Tensor& by_output, Backward& backward) const override {
    const Node& node = y.node();
    const Tensor g = activation_ ? through_map(*activation_, {}, y, by_output, 0) : by_output;
    const Tensor& x = node.inputs[0];
    const Tensor& kernel = node.inputs[1];
    if (backward.needs(node, 0)) carry_to_input(x, kernel, g, backward);
    const bool trains_bias = node.inputs.size() > 2 && backward.needs(node, 2);
    if (trains_bias && backward.needs(node, 1) && kernel.rank() == 2) {
      // The bias is the weight of an input that is always 1, which spares a horizontal sum for each output.
      const Tensor both = make_node<OuterRows>({concatenate({x, Tensor{1.0}}), g}, Shape{});
      backward.add(kernel, slice(both, 0, kernel.shape()[0], 0));
      return backward.add(node.inputs[2], both[-1]);
    }
    if (trains_bias) backward.add(node.inputs[2], g);
    if (!backward.needs(node, 1)) return;
    if (node.per_row) return backward.add(kernel, make_node<OuterRows>({x, g}, drop_last(kernel.shape(), 2)));
    const Tensor outer = expand_dims(x, -1) * expand_dims(g, -2);
    backward.add(kernel, kernel.rank() > 2 ? sum(outer, -3) : outer);
  }

  LineList lower(const Node& node, Lowering& lowering) const override {
    const int count = matrices(node);
    const LineList x = lowering.lines_of(node.input(0));
    LineList results;
    for (int k = 0; k < count; ++k) {
      const LineList own = lowering.transform(product(node, k, lowering), part_of(x, k, count), node.size / count);
      results.insert(results.end(), own.begin(), own.end());
    }
    return results;
  }

 private:
  static int matrices(const Node& node) { return size_of(drop_last(node.input(1).shape, 2)); }

  /// A first layer's input often joins learnt parts with plain data, which needs no gradient.
  static void carry_to_input(const Tensor& x, const Tensor& kernel, const Tensor& g, Backward& backward) {
    const Node& joined = x.node();
    const auto is_needed = [&](std::size_t k) { return backward.needs(joined, k); };
    if (joined.op->name() != "concatenate" || kernel.rank() != 2 ||
        std::ranges::all_of(iota(static_cast<int>(joined.inputs.size())), is_needed))
      return backward.add(x, make_node<Matmul>({g, kernel}, true));
    int end = 0;
    for (std::size_t k = 0; k < joined.inputs.size(); ++k) {
      const int begin = std::exchange(end, end + joined.input(k).last_extent());
      if (is_needed(k)) backward.add(joined.inputs[k], make_node<Matmul>({g, slice(kernel, begin, end, 0)}, true));
    }
  }

  Instruction product(const Node& node, int matrix, Lowering& lowering) const {
    Instruction dense{.kind = Kind::dense,
                      .dtype = node.dtype,
                      .inputs = node.input(0).last_extent(),
                      .outputs = node.last_extent(),
                      .kernel = activation_ ? map_kernel(*activation_, node.dtype) : nullptr,
                      .transposed = transposed_,
                      .sparse = sparse_products_for(node.input(0), node.last_extent())};
    if (dense.sparse && dense.inputs < dense.sparse->fewest_inputs) dense.sparse = nullptr;
    for (std::size_t k = 1; k < node.inputs.size(); ++k) {
      dense.slots.emplace_back(lowering.early_slot(node.input(k))).offset +=
          static_cast<std::size_t>(node.input(k).size / matrices(node) * matrix);
    }
    const std::size_t bytes = bytes_of(node.dtype);
    lowering.need_scratch(product_scratch(dense.inputs, dense.outputs) * bytes);
    if (dense.sparse) lowering.need_scratch(sparse_scratch(dense.inputs) * bytes);
    // Reading down the columns of a larger kernel misses the cache at every step.
    constexpr std::size_t most_unpacked_bytes = 96 * 1024;
    const std::size_t size = dense.inputs * round_up(dense.outputs, dense.sparse ? vector_bytes / bytes : 1);
    if (dense.sparse || (!transposed_ && size * bytes > most_unpacked_bytes)) {
      dense.packed =
          lowering.pack({dense.slots[0], 0, dense.inputs, dense.outputs, transposed_, dense.sparse}, node.dtype, size);
    }
    return dense;
  }

  bool transposed_;
  std::optional<Map> activation_;
};

}  // namespace

Tensor ops::read_matmul(const SavedNode& saved) {
  Tensors inputs = saved.inputs();
  if (inputs.size() != 2) fail<DataError>("matmul takes two inputs");
  return make_node<Matmul>(std::move(inputs));
}

}  // namespace detail

using namespace detail;

Tensor matmul(const Tensor& x, const Tensor& matrix) {
  if (x.rank() == 0 || matrix.rank() < 2 || x.shape().back() != matrix.shape().end()[-2])
    fail<ShapeError>("matmul: cannot multiply shape {} by shape {}", to_string(x.shape()), to_string(matrix.shape()));
  const DType dtype = common_dtype({x, matrix});
  if (matrix.rank() == 2 && !matrix.is_per_row()) return make_node<Matmul>({cast(x, dtype), cast(matrix, dtype)});
  if (x.rank() == 1) return select(matmul(expand_dims(x, 0), matrix), 0, -2);
  const Shape batch = broadcast_shapes(drop_last(x.shape(), 2), drop_last(matrix.shape(), 2), "matmul");
  const auto filled = [&](const Tensor& t) {
    return broadcast_to(cast(t, dtype), join(batch, take_last(t.shape(), 2)));
  };
  return matrix.is_per_row() ? row_matmul(filled(x), filled(matrix)) : make_node<Matmul>({filled(x), filled(matrix)});
}

}  // namespace mixden
