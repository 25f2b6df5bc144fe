#include "mixden/parameter.hpp"

#include <algorithm>
#include <cmath>

#include "core/fail.hpp"
#include "graph/node.hpp"

namespace mixden {
namespace {

using detail::Variable;

std::shared_ptr<Variable> allocate(const Shape& shape, DType dtype, Penalty penalty) {
  detail::require(penalty.l1 >= 0 && std::isfinite(penalty.l1), "the L1 penalty", penalty.l1, "finite and at least 0");
  detail::require(penalty.l2 >= 0 && std::isfinite(penalty.l2), "the L2 penalty", penalty.l2, "finite and at least 0");
  return std::make_shared<Variable>(
      Variable{.shape = shape, .values = detail::Buffer(dtype, size_of(shape)), .penalty = penalty});
}

}  // namespace

Parameter::Parameter(const Tensor& values, DType dtype, Penalty penalty)
    : Parameter(allocate(values.shape(), dtype, penalty)) {
  if (values.is_per_row()) detail::fail<ArgumentError>("a parameter is shared, so it cannot start from per-row values");
  assign(values.values());
}

Parameter::Parameter(const Shape& shape, Initializer initializer, DType dtype, Penalty penalty)
    : Parameter(allocate(shape, dtype, penalty)) {
  if (!initializer)
    detail::fail<ArgumentError>("the initializer of a parameter of shape {} is empty", to_string(shape));
  variable().initializer = std::move(initializer);
  variable().pending = true;
}

Parameter Parameter::buffer(const Tensor& values, DType dtype) {
  Parameter result(values, dtype);
  result.variable().is_buffer = true;
  return result;
}

void Parameter::assign(const std::vector<double>& values) {
  if (std::ssize(values) != size()) {
    detail::fail<ShapeError>("a parameter of shape {} takes {} values, not {}", to_string(shape()), size(),
                             values.size());
  }
  if (std::ranges::any_of(values, [](double value) { return std::isnan(value); })) {
    detail::fail<ArgumentError>("the values for a parameter of shape {} hold NaN", to_string(shape()));
  }
  for (std::size_t i = 0; i < values.size(); ++i) variable().values.set(i, values[i]);
  variable().pending = variable().is_fresh = false;
}

void Parameter::freeze(bool frozen) { variable().frozen = frozen; }

bool Parameter::is_trainable() const { return !variable().frozen && !variable().is_buffer; }

Variable& Parameter::variable() const { return *node().variable; }

}  // namespace mixden
