#include "mixden/tensor.hpp"

#include <ostream>
#include <utility>

#include "core/fail.hpp"
#include "graph/interpreter.hpp"
#include "graph/operations/input.hpp"
#include "mixden/operations.hpp"

namespace mixden {

using detail::Buffer;
using detail::fail;

Tensor::Tensor(double value) : Tensor(shared({}, {value})) {}

Tensor::Tensor(std::initializer_list<double> values) : Tensor(shared({static_cast<int>(values.size())}, values)) {}

Tensor Tensor::shared(const Shape& shape, const std::vector<double>& values, DType dtype) {
  if (std::ssize(values) != size_of(shape)) {
    fail<ShapeError>("shape {} needs {} values, not {}", to_string(shape), size_of(shape), values.size());
  }
  Buffer buffer(dtype, values.size());
  for (std::size_t i = 0; i < values.size(); ++i) buffer.set(i, values[i]);
  return detail::make_constant(std::move(buffer), shape);
}

Tensor Tensor::per_row(const Rows& table) { return per_row(table, {table.width()}); }

Tensor Tensor::per_row(const Rows& table, const Shape& shape) {
  if (table.width() != size_of(shape)) {
    fail<ShapeError>("shape {} needs {} columns, but the table has {}", to_string(shape), size_of(shape),
                     table.width());
  }
  Buffer buffer(table.dtype(), table.rows() * table.width(), Buffer::Uninitialized{});
  for (std::size_t row = 0, at = 0; row < table.rows(); ++row) {
    for (int column = 0; column < table.width(); ++column) buffer.set(at++, table(row, column));
  }
  return detail::make_constant(std::move(buffer), shape, table.rows());
}

const detail::Node& Tensor::node() const {
  if (!node_) fail<ArgumentError>("the tensor is empty: nothing has been assigned to it");
  return *node_;
}

DType Tensor::dtype() const { return node().dtype; }
const Shape& Tensor::shape() const { return node().shape; }
int Tensor::size() const { return node().size; }
bool Tensor::is_per_row() const { return node().per_row; }
bool Tensor::is_traced() const { return node().traced; }

std::size_t Tensor::rows() const { return is_per_row() ? detail::evaluate(*this).node().rows : 1; }

std::vector<double> Tensor::values() const {
  const Tensor constant = detail::evaluate(*this);
  const Buffer& buffer = *constant.node().values;
  std::vector<double> result(buffer.size());
  for (std::size_t i = 0; i < result.size(); ++i) result[i] = buffer[i];
  return result;
}

double Tensor::at(std::size_t row, int index) const {
  if (row >= rows() || index < 0 || index >= size()) {
    fail<ShapeError>("row {}, element {} is outside a tensor with {} rows of shape {}", row, index, rows(),
                     to_string(shape()));
  }
  if (node().variable) return detail::values_of(*node().variable)[index];
  return (*detail::evaluate(*this).node().values)[row * size() + index];
}

double Tensor::item() const {
  if (rows() != 1 || size() != 1) {
    fail<ShapeError>("item() needs a single value, but the tensor has {} rows of shape {}", rows(), to_string(shape()));
  }
  return at(0);
}

Tensor Tensor::operator[](int index) const { return select(*this, index, 0); }

void Tensor::check_fits(int wanted_rows, int wanted_columns) const {
  if ((wanted_rows < 0 || std::cmp_equal(wanted_rows, rows())) && (wanted_columns < 0 || wanted_columns == size()))
    return;
  fail<ShapeError>("the matrix type cannot hold {} row(s) of {} value(s)", rows(), size());
}

namespace {

/// The first and last three of many items.
template <class Spell>
std::string abridged(std::size_t count, std::string_view separator, Spell spell) {
  std::string text;
  for (std::size_t i = 0; i < count; ++i) {
    if (i > 0) text += separator;
    const bool skips = i == 3 && count > 8;
    text += skips ? "..." : spell(i);
    if (skips) i = count - 4;
  }
  return text;
}

}  // namespace

std::string to_string(const Tensor& tensor) {
  if (!tensor.defined()) return "empty tensor";
  const std::string type = to_string(tensor.dtype()) + to_string(tensor.shape());
  if (tensor.is_traced()) return fmt::format("traced {}", type);
  const Tensor constant = detail::evaluate(tensor);
  const auto row_of = [&](std::size_t row) {
    const std::string values = abridged(constant.size(), ", ", [&](std::size_t i) {
      return fmt::format("{:g}", constant.at(row, static_cast<int>(i)));
    });
    return constant.rank() == 0 ? values : fmt::format("[{}]", values);
  };
  if (!constant.is_per_row()) return fmt::format("{}: {}", type, row_of(0));
  return fmt::format("{} row(s) of {}: {}", constant.rows(), type, abridged(constant.rows(), "; ", row_of));
}

std::ostream& operator<<(std::ostream& out, const Tensor& tensor) { return out << to_string(tensor); }

const Tensor& TensorList::operator[](std::size_t index) const {
  if (index >= size()) fail<ArgumentError>("a function reads its tensor [{}], but was given only {}", index, size());
  return tensors_[index];
}

Tensor Input(const Shape& shape, DType dtype, const std::string& name) {
  return detail::make_node<detail::ops::Input>({}, dtype, shape, detail::InputOptions{name});
}

Tensor Input(int width, DType dtype, const std::string& name) { return Input(Shape{width}, dtype, name); }

Tensor Input(std::initializer_list<int> shape, DType dtype, const std::string& name) {
  return Input(Shape(shape), dtype, name);
}

Rows::Rows(const Tensor& tensor)
    : dtype_(tensor.dtype()), rows_(tensor.rows()), width_(tensor.size()), row_stride_(width_), column_stride_(1) {
  const detail::Node& node = tensor.node();
  if (!node.values && !node.variable)
    fail<ArgumentError>("only a tensor that holds its own values can serve as a table");
  owner_ = tensor.node_;
  data_ = node.values ? node.values->data() : detail::values_of(*node.variable).data();
}

}  // namespace mixden
