#pragma once

#include <vector>

#include "mixden/tensor.hpp"

// Small matrices on the last two axes of a tensor, and vectors on the last, in tensor operations. Unlike Eigen's,
// these can be traced, differentiated and saved.
namespace mixden::detail {

Tensor identity(int size);
Tensor outer(const Tensor& a, const Tensor& b);
Tensor diagonal_of(const Tensor& matrix);
Tensor diagonal_matrix(const Tensor& vector);
Tensor block_diagonal(const std::vector<Tensor>& blocks);
Tensor submatrix(const Tensor& matrix, const std::vector<int>& rows, const std::vector<int>& columns);
/// Zeros above the diagonal.
Tensor lower_triangle(const Tensor& matrix);
Tensor times_vector(const Tensor& matrix, const Tensor& vector);
/// M·Mᵀ.
Tensor times_transpose(const Tensor& matrix);

Tensor cholesky(const Tensor& matrix);
/// L⁻¹·v and L⁻ᵀ·v. What lies above the diagonal of L is ignored.
Tensor solve_lower(const Tensor& factor, const Tensor& vector);
Tensor solve_transposed(const Tensor& factor, const Tensor& vector);

}  // namespace mixden::detail
