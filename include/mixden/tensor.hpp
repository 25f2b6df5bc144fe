#pragma once

#include <cstddef>
#include <initializer_list>
#include <iosfwd>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "mixden/rows.hpp"
#include "mixden/shape.hpp"

namespace mixden {

namespace detail {
struct Node;
}

/// An immutable array of float32 or float64 numbers. Copies are cheap.
///
/// A tensor is *per-row* (data, and what is computed from it) or *shared* by all rows (parameters, literals). Its
/// shape describes one row: indexing never selects rows, and rows never broadcast against another axis.
///
/// It is *concrete*, and operations on it compute at once, or *traced*: it stands for a model's input or something
/// computed from one, and operations record what to do.
class Tensor {
 public:
  /// An empty handle, which only serves to be assigned to.
  Tensor() = default;

  /// A shared scalar. Shared constants take on the element type of whatever they are combined with.
  Tensor(double value);
  /// A shared vector. Braces always mean this; a `std::vector` means a table, with a row for each value.
  Tensor(std::initializer_list<double> values);
  /// A shared array, from its values in row-major order. Throws ShapeError if they do not fill the shape.
  static Tensor shared(const Shape& shape, const std::vector<double>& values, DType dtype = float64);

  /// A per-row copy of a table, with the shape `{width}` or another of that size.
  static Tensor per_row(const Rows& table);
  static Tensor per_row(const Rows& table, const Shape& shape);

  bool defined() const { return node_ != nullptr; }
  DType dtype() const;
  const Shape& shape() const;
  int rank() const { return static_cast<int>(shape().size()); }
  /// The number of elements in one row.
  int size() const;
  bool is_per_row() const;
  bool is_traced() const;

  // `rows`, `values`, `to`, `at` and `item` read a concrete tensor, and throw ArgumentError for a traced one.

  /// The number of rows, which is 1 for a shared tensor.
  std::size_t rows() const;
  /// All values, row after row.
  std::vector<double> values() const;
  /// A matrix of `rows()` by `size()`: `tensor.to<Eigen::MatrixXd>()`.
  template <class Matrix>
  Matrix to() const {
    const std::vector<double> all = values();
    const std::size_t width = size();
    check_fits(Matrix::RowsAtCompileTime, Matrix::ColsAtCompileTime);
    Matrix matrix;
    matrix.resize(rows(), width);
    for (std::size_t i = 0; i < all.size(); ++i)
      matrix(i / width, i % width) = static_cast<typename Matrix::Scalar>(all[i]);
    return matrix;
  }
  /// Element `index`, in row-major order, of one row. Throws ShapeError if there is none.
  double at(std::size_t row, int index = 0) const;
  /// The only value. Throws ShapeError if there are more.
  double item() const;

  /// Indexes the first axis within each row. A negative index counts from the end.
  Tensor operator[](int index) const;

  /// \cond
  explicit Tensor(std::shared_ptr<const detail::Node> node) : node_(std::move(node)) {}
  const detail::Node& node() const;
  /// \endcond

 private:
  friend struct detail::Node;
  friend class Rows;
  /// Throws ShapeError unless the values fit a matrix of these extents. A negative extent fits any number.
  void check_fits(int rows, int columns) const;

  std::shared_ptr<const detail::Node> node_;
};

/// The type, the shape and, for a concrete tensor, the first and last values.
std::string to_string(const Tensor& tensor);
std::ostream& operator<<(std::ostream& out, const Tensor& tensor);

/// The tensors that the library hands to a function of yours.
class TensorList {
 public:
  TensorList(std::vector<Tensor> tensors) : tensors_(std::move(tensors)) {}

  /// Throws ArgumentError if there is no such tensor.
  const Tensor& operator[](std::size_t index) const;
  std::size_t size() const { return tensors_.size(); }
  auto begin() const { return tensors_.begin(); }
  auto end() const { return tensors_.end(); }
  operator const std::vector<Tensor>&() const { return tensors_; }

 private:
  std::vector<Tensor> tensors_;
};

/// A traced, per-row tensor that stands for data. The name appears in error messages.
Tensor Input(int width, DType dtype = float32, const std::string& name = {});
Tensor Input(const Shape& shape, DType dtype = float32, const std::string& name = {});
Tensor Input(std::initializer_list<int> shape, DType dtype = float32, const std::string& name = {});

}  // namespace mixden
