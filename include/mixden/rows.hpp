#pragma once

#include <concepts>
#include <cstddef>
#include <initializer_list>
#include <memory>
#include <ranges>
#include <type_traits>
#include <utility>
#include <vector>

#include "mixden/shape.hpp"

namespace mixden {

class Tensor;

namespace concepts {

template <class T>
concept Real = std::same_as<std::remove_cvref_t<T>, float> || std::same_as<std::remove_cvref_t<T>, double>;

// Eigen's types are recognised by their members, so that none crosses into the library and a program may use any Eigen
// version and any compiler flags.
template <class M>
concept StridedMatrix = requires(const M& matrix) {
  { *matrix.data() } -> Real;
  matrix.rows();
  matrix.cols();
  matrix.rowStride();
  matrix.colStride();
};

/// A lazy expression, or a temporary matrix on the heap: no other object keeps its values, so `Rows` must.
template <class M>
concept UnownedMatrix =
    StridedMatrix<typename std::remove_cvref_t<M>::PlainObject> &&
    (!StridedMatrix<std::remove_cvref_t<M>> || (std::same_as<M, typename M::PlainObject> && M::SizeAtCompileTime < 0));

}  // namespace concepts

/// A table of float32 or float64 numbers, one example a row, from an Eigen matrix or expression, a contiguous range or
/// a concrete tensor. A vector is one column, unless a width is given.
///
/// `Rows` keeps a tensor, an expression's result, and a temporary `std::vector` or dynamic matrix alive. For any other
/// source it is a view that copies and allocates nothing, so the source must outlive it.
///
///     Eigen::MatrixXd x(100, 3);    md::Rows a = x;
///     std::vector<float> flat(300); md::Rows b(flat, 3);
class Rows {
 public:
  Rows() = default;

  /// Strides count values, not bytes.
  template <concepts::Real T>
  Rows(const T* data, std::size_t rows, int width, std::ptrdiff_t row_stride, std::ptrdiff_t column_stride)
      : data_(data),
        dtype_(sizeof(T) == sizeof(float) ? float32 : float64),
        rows_(rows),
        width_(width),
        row_stride_(row_stride),
        column_stride_(column_stride) {}

  template <concepts::StridedMatrix M>
  Rows(const M& matrix)
      : Rows(matrix.data(), matrix.rows(), static_cast<int>(matrix.cols()), matrix.rowStride(), matrix.colStride()) {}

  template <concepts::UnownedMatrix M>
  Rows(M&& matrix) {
    const auto own = std::make_shared<const typename std::remove_cvref_t<M>::PlainObject>(std::forward<M>(matrix));
    *this = Rows(*own);
    owner_ = own;
  }

  /// Consecutive rows of `width` values each. Throws ShapeError unless the values make whole rows.
  template <std::ranges::contiguous_range R>
    requires(concepts::Real<std::ranges::range_value_t<R>> && !concepts::StridedMatrix<R>)
  Rows(const R& values, int width = 1)
      : Rows(std::ranges::data(values), whole_rows(std::ranges::size(values), width), width, width, 1) {}

  template <concepts::Real T>
  Rows(std::vector<T>&& values, int width = 1) {
    const auto own = std::make_shared<const std::vector<T>>(std::move(values));
    *this = Rows(*own, width);
    owner_ = own;
  }

  /// The values of a concrete tensor. A shared tensor counts as one row.
  Rows(const Tensor& tensor);

  std::size_t rows() const { return rows_; }
  int width() const { return width_; }
  DType dtype() const { return dtype_; }
  const void* data() const { return data_; }
  std::ptrdiff_t row_stride() const { return row_stride_; }
  std::ptrdiff_t column_stride() const { return column_stride_; }

  /// One value. The indices are not checked.
  double operator()(std::size_t row, int column) const {
    const std::ptrdiff_t at = static_cast<std::ptrdiff_t>(row) * row_stride_ + column * column_stride_;
    return dtype_ == float32 ? static_cast<const float*>(data_)[at] : static_cast<const double*>(data_)[at];
  }

  /// `count` rows from `first` on. Throws ShapeError if the table has too few.
  Rows subrows(std::size_t first, std::size_t count) const;

 private:
  static std::size_t whole_rows(std::size_t values, int width);

  std::shared_ptr<const void> owner_;
  const void* data_ = nullptr;
  DType dtype_ = float64;
  std::size_t rows_ = 0;
  int width_ = 0;
  std::ptrdiff_t row_stride_ = 0;
  std::ptrdiff_t column_stride_ = 0;
};

/// One table for each input or target of a model: `x`, or `{x1, x2}`.
class Feeds {
 public:
  Feeds() = default;
  Feeds(std::initializer_list<Rows> tables) : tables_(tables) {}
  Feeds(std::vector<Rows> tables) : tables_(std::move(tables)) {}

  template <std::convertible_to<Rows> T>
  Feeds(T&& table) : tables_{Rows(std::forward<T>(table))} {}

  const std::vector<Rows>& tables() const { return tables_; }

 private:
  std::vector<Rows> tables_;
};

}  // namespace mixden
