#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

#include "core/fail.hpp"
#include "core/shapes.hpp"
#include "graph/gradient.hpp"
#include "graph/interpreter.hpp"
#include "graph/lowering.hpp"
#include "graph/operations/registry.hpp"
#include "graph/sparse_rows.hpp"
#include "kernels/sources.hpp"
#include "mixden/operations.hpp"

namespace mixden {
namespace detail {
namespace {

int checked_row(double index, int rows) {
  if (index >= 0 && index < rows && index == static_cast<int>(index)) return static_cast<int>(index);
  fail<DataError>("take: the index is {}; it must be a whole number from 0 to {}", index, rows - 1);
}

/// An item is an index, and then the lines that its row of the table goes to.
template <class T>
void take_rows(const Lines& lines, void* table, int rows) {
  const std::size_t width = lines.outputs;
  std::array<const T*, tile_rows> starts;
  for (int i = 0; i < lines.items; ++i) {
    T* const* item = lines.item<T>(i);
    for (std::size_t r = 0; r < lines.rows; ++r) {
      starts[r] = static_cast<const T*>(table) + checked_row(item[0][r], rows) * width;
      __builtin_prefetch(starts[r]);
    }
    // The `rows` kernel below writes whole vectors, which a single row has no room for.
    if (lines.rows == 1) {
      for (std::size_t k = 0; k < width; ++k) *item[1 + k] = starts[0][k];
      continue;
    }
    std::fill(starts.begin() + lines.rows, starts.end(), starts[0]);
    sources(sizeof(T) == sizeof(float) ? float32 : float64)
        .rows({lines.item<void>(i) + 1, 1, 0, lines.outputs, lines.rows},
              reinterpret_cast<const void* const*>(starts.data()));
  }
}

/// An item is an index, and then the lines to add to its row of the table.
template <class T>
void log_rows(const Lines& lines, void* address, int rows) {
  RowLog& log = *static_cast<RowLog*>(address);
  const std::size_t width = lines.inputs - 1;
  for (int i = 0; i < lines.items; ++i) {
    T* const* item = lines.item<T>(i);
    auto* values = static_cast<T*>(log.extend(lines.rows, width * sizeof(T)));
    for (std::size_t r = 0; r < lines.rows; ++r) log.rows.push_back(checked_row(item[0][r], rows));
    for (std::size_t k = 0; k < width; ++k) {
      const T* line = item[1 + k];
      for (std::size_t r = 0; r < lines.rows; ++r) values[r * width + k] = line[r];
    }
  }
}

/// For each element of the second input, that row of the first, a shared table.
class Take final : public Operation {
 public:
  std::string_view name() const override { return "take"; }
  void save(const Node& /*node*/, NodeWriter& /*fields*/) const override {}

  Form form(const Tensors& inputs) const override {
    Form form = form_of(inputs, 2, 2);
    if (form.shape.empty() || inputs[0].is_per_row())
      fail<ShapeError>("take: the table must be shared and have an axis, but it is {}", to_string(inputs[0]));
    if (form.dtype == float32 && form.shape[0] > 1 << std::numeric_limits<float>::digits)
      fail<ShapeError>("take: float32 cannot number the {} rows of the table; use float64", form.shape[0]);
    form.shape = join(inputs[1].shape(), take_last(form.shape, form.shape.size() - 1));
    return form;
  }

  void evaluate(const Node& node, Reference& values) const override {
    const int rows = node.input(0).shape[0];
    const int width = node.input(0).size / rows;
    values.each([&](int i) { return values(0, checked_row(values(1, i / width), rows) * width + i % width); });
  }

  bool passes_gradient(std::size_t input) const override { return input == 0; }

  void carry_back(const Tensor& y, const Tensor& g, Backward& backward) const override {
    const Tensor& table = y.node().inputs[0];
    const Tensor& indices = y.node().inputs[1];
    if (y.is_per_row()) return backward.add_to_rows(table, indices, g);
    const std::vector<int> numbers = iota(table.shape()[0]);
    const Tensor chosen =
        equal(Tensor::shared({table.shape()[0], 1}, {numbers.begin(), numbers.end()}), flatten(indices));
    backward.add(table, matmul(chosen, reshape(g, {indices.size(), -1})));
  }

  LineList lower(const Node& node, Lowering& lowering) const override {
    const Node& table = node.input(0);
    return lowering.transform({.kind = Instruction::Kind::with_shared,
                               .dtype = node.dtype,
                               .inputs = 1,
                               .outputs = table.size / table.shape[0],
                               .shared_kernel = node.dtype == float32 ? take_rows<float> : take_rows<double>,
                               .extent = table.shape[0],
                               .slots = {lowering.early_slot(table)}},
                              lowering.lines_of(node.input(1)), node.size);
  }
};

/// The gradient by the table. Its cost follows the rows of the batch, not those of the table.
class SumIntoRows final : public Operation {
 public:
  explicit SumIntoRows(Shape shape) : shape_(std::move(shape)) {}

  std::string_view name() const override { return "sum_into_rows"; }
  Form form(const Tensors& inputs) const override {
    return {shape_, form_of(inputs, 2, any_number).dtype, false, true};
  }

  Slot lower_shared(const Tensor& tensor, Lowering& lowering) const override {
    const Node& node = tensor.node();
    const int width = node.size / shape_[0];
    const auto [table, log] = lowering.row_accumulator(node, width);
    for (std::size_t k = 0; k < node.inputs.size(); k += 2) {
      const LineList indices = lowering.lines_of(node.input(k));
      lowering.emit({.kind = Instruction::Kind::with_shared,
                     .dtype = node.dtype,
                     .inputs = 1 + width,
                     .shared_kernel = node.dtype == float32 ? log_rows<float> : log_rows<double>,
                     .extent = shape_[0],
                     .slots = {log},
                     .lines = interleave({indices, lowering.lines_of(node.input(k + 1))}, indices.size())});
    }
    return table;
  }

 private:
  Shape shape_;
};

}  // namespace

Tensor ops::read_take(const SavedNode& saved) { return make_node<Take>(saved.inputs()); }

Tensor sum_into_rows(Tensors lookups, Shape shape) {
  return make_node<SumIntoRows>(std::move(lookups), std::move(shape));
}

}  // namespace detail

Tensor take(const Tensor& table, const Tensor& indices) {
  const DType dtype = detail::is_literal(table) ? detail::common_dtype({table, indices}) : table.dtype();
  return detail::make_node<detail::Take>({cast(table, dtype), cast(indices, dtype)});
}

}  // namespace mixden
