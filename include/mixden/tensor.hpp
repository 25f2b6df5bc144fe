#pragma once

#include <cstddef>
#include <initializer_list>
#include <memory>
#include <string>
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
  /// A shared vector.
  Tensor(std::initializer_list<double> values);
  /// A shared array, from its values in row-major order.
  static Tensor shared(const Shape& shape, const std::vector<double>& values, DType dtype = float64);

  /// A per-row copy of a table, with the shape `{width}`.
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

  /// The number of rows of a concrete tensor; 1 if it is shared.
  std::size_t rows() const;
  /// All values of a concrete tensor, row after row.
  std::vector<double> values() const;
  /// Element `index`, in row-major order, of one row.
  double at(std::size_t row, int index = 0) const;
  /// The only value.
  double item() const;

  /// Indexes the first axis within each row. A negative index counts from the end.
  Tensor operator[](int index) const;

  explicit Tensor(std::shared_ptr<const detail::Node> node) : node_(std::move(node)) {}
  const detail::Node& node() const;

 private:
  friend struct detail::Node;
  std::shared_ptr<const detail::Node> node_;
};

/// A traced, per-row tensor that stands for data. The name appears in error messages.
Tensor Input(int width, DType dtype = float32, const std::string& name = {});
Tensor Input(const Shape& shape, DType dtype = float32, const std::string& name = {});
Tensor Input(std::initializer_list<int> shape, DType dtype = float32, const std::string& name = {});

}  // namespace mixden
