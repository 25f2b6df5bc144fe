#include "distributions/numerics/matrices.hpp"

#include <algorithm>

#include "distributions/impl.hpp"

namespace mixden::detail {
namespace {

Tensor flat(const Tensor& matrix) { return reshape(matrix, join(drop_last(matrix.shape(), 2), {-1})); }

Tensor zeros(const Shape& shape) { return broadcast_to(0.0, shape); }

}  // namespace

Tensor identity(int size) { return equal(expand_dims(counting(size), -1), counting(size)); }
Tensor outer(const Tensor& a, const Tensor& b) { return expand_dims(a, -1) * expand_dims(b, -2); }

Tensor diagonal_of(const Tensor& matrix) {
  std::vector<int> positions = iota(matrix.shape().back());
  for (int& position : positions) position *= matrix.shape().back() + 1;
  return gather(flat(matrix), positions);
}

Tensor diagonal_matrix(const Tensor& vector) {
  return where(identity(vector.shape().back()), expand_dims(vector, -1), 0.0);
}

Tensor block_diagonal(const std::vector<Tensor>& blocks) {
  int total = 0;
  for (const Tensor& block : blocks) total += block.shape().back();
  std::vector<Tensor> bands;
  int before = 0;
  for (const Tensor& block : blocks) {
    const int size = block.shape().back();
    std::vector<Tensor> band{block};
    if (before > 0) band.insert(band.begin(), zeros({size, before}));
    before += size;
    if (before < total) band.push_back(zeros({size, total - before}));
    bands.push_back(concatenate(band));
  }
  return concatenate(bands, -2);
}

Tensor submatrix(const Tensor& matrix, const std::vector<int>& rows, const std::vector<int>& columns) {
  return gather(gather(matrix, rows, -2), columns);
}

Tensor lower_triangle(const Tensor& matrix) {
  const Tensor positions = counting(matrix.shape().back());
  return where(positions <= expand_dims(positions, -1), matrix, 0.0);
}

Tensor times_vector(const Tensor& matrix, const Tensor& vector) { return sum(matrix * expand_dims(vector, -2)); }
Tensor times_transpose(const Tensor& matrix) { return sum(expand_dims(matrix, -2) * expand_dims(matrix, -3)); }

Tensor cholesky(const Tensor& matrix) {
  const int size = matrix.shape().back();
  Tensor rest = matrix;
  std::vector<Tensor> columns;
  for (int j = 0; j < size; ++j) {
    const Tensor first = select(rest, 0);
    const Tensor column = first / sqrt(slice(first, 0, 1));
    columns.push_back(j == 0 ? column : concatenate({zeros({j}), column}));
    if (j + 1 == size) break;
    const std::vector<int> others = iota(size - j - 1, 1);
    const Tensor below = gather(column, others);
    rest = submatrix(rest, others, others) - outer(below, below);
  }
  return stack(columns);
}

// Forward substitution, a column at a time.
Tensor solve_lower(const Tensor& factor, const Tensor& vector) {
  const int size = factor.shape().back();
  const Tensor entries = flat(factor);
  Tensor rest = vector;
  std::vector<Tensor> solved;
  for (int j = 0; j < size; ++j) {
    solved.push_back(slice(rest, 0, 1) / gather(entries, {j * size + j}));
    std::vector<int> below;
    for (int i = j + 1; i < size; ++i) below.push_back(i * size + j);
    if (!below.empty()) rest = slice(rest, 1, size - j) - gather(entries, below) * solved.back();
  }
  return concatenate(solved);
}

// With both axes reversed, the transpose is lower triangular again.
Tensor solve_transposed(const Tensor& factor, const Tensor& vector) {
  std::vector<int> reversed = iota(factor.shape().back());
  std::ranges::reverse(reversed);
  return gather(solve_lower(submatrix(move_axis(factor, -1, -2), reversed, reversed), gather(vector, reversed)),
                reversed);
}

}  // namespace mixden::detail
