#include "layers/one_row.hpp"

#include <numeric>

#include "graph/traversal.hpp"
#include "layers/model.hpp"
#include "mixden/operations.hpp"

namespace mixden::detail {

std::vector<Tensor> with_own_weights(const std::vector<Tensor>& tensors) {
  return rewrite(tensors, [](const Tensor& old, const std::vector<Tensor>&) -> Tensor {
    return old.node().variable ? copy_as_buffer(Parameter(old.node().variable)) : Tensor();
  });
}

std::vector<Tensor> with_shared_work_done(const std::vector<Tensor>& outputs) {
  std::vector<Tensor> shared;
  for (const Tensor& tensor : sorted(outputs)) {
    for (const Tensor& input : tensor.node().inputs) {
      if (tensor.is_per_row() && !input.is_per_row() && !is_literal(input)) shared.push_back(input);
    }
  }
  return replace(outputs, shared, compute(shared, {}, {.threads = 1}));
}

Rows as_row(const Rows& values, int width, std::string_view name) {
  if (values.rows() * values.width() != static_cast<std::size_t>(width) ||
      (values.rows() != 1 && values.width() != 1)) {
    fail<ShapeError>("{} has {} row(s) of {} value(s); it must be one row of {}", name, values.rows(), values.width(),
                     width);
  }
  if (values.rows() == 1) return values;
  return with_type(values.dtype(), [&](auto type) {
    return Rows(static_cast<const decltype(type)*>(values.data()), 1, width, 0, values.row_stride());
  });
}

void feed_row(const Rows& values, std::span<const int> widths, std::span<Feed> feeds) {
  const Rows row = as_row(values, std::reduce(widths.begin(), widths.end()), "the input");
  with_type(row.dtype(), [&](auto type) {
    const auto* next = static_cast<const decltype(type)*>(row.data());
    for (std::size_t k = 0; k < widths.size(); next += widths[k++] * row.column_stride())
      feeds[k].table = Rows(next, 1, widths[k], 0, row.column_stride());
  });
}

Tensor joined(std::vector<Tensor> tensors) {
  for (Tensor& tensor : tensors) tensor = flatten(cast(tensor, float64));
  return with_rows(concatenate(tensors));
}

std::vector<Tensor> cut_like(const Tensor& flat, std::vector<Tensor> tensors) {
  int first = 0;
  for (Tensor& tensor : tensors) {
    tensor = cast(reshape(slice(flat, first, first + tensor.size()), tensor.shape()), tensor.dtype());
    first += tensor.size();
  }
  return tensors;
}

}  // namespace mixden::detail
