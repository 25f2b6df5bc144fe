#include "distributions/impl.hpp"

#include <algorithm>
#include <numeric>

#include "graph/node.hpp"

namespace mixden::detail {

DistributionImpl::DistributionImpl(Spec spec) : spec_(std::move(spec)) {
  const auto count = [&](bool literal, DType dtype) {
    literal_ &= literal;
    if (!literal && dtype == float64) dtype_ = float64;
  };
  for (const auto& [name, tensor] : spec_.parameters) {
    if (!tensor.defined()) fail<ArgumentError>("{}: {} is an empty tensor", spec_.kind, name);
    count(is_literal(tensor), tensor.dtype());
  }
  for (const Distribution& each : spec_.parts) count(each.impl().literal_, each.dtype());
  if (literal_) dtype_ = float64;
}

void DistributionImpl::check_all_taken() const {
  for (const auto& [name, tensor] : spec_.parameters) {
    if (!ranks_.contains(name)) fail<ArgumentError>("{} has no parameter \"{}\"", spec_.kind, name);
  }
}

Tensor DistributionImpl::take(const std::string& name, const Domain& domain, int rank) {
  const auto found = spec_.parameters.find(name);
  if (found == spec_.parameters.end()) fail<ArgumentError>("{} needs the parameter {}", spec_.kind, name);
  const Tensor& tensor = found->second;
  if (tensor.rank() < rank) {
    fail<ShapeError>("{}: {} has shape {}; it needs at least {} axes", spec_.kind, name, to_string(tensor.shape()),
                     rank);
  }
  const std::string what = fmt::format("{}: {}", spec_.kind, name);
  batch_shape_ = broadcast_shapes(batch_shape_, drop_last(tensor.shape(), rank), what);
  check_domain(tensor, domain, what);
  ranks_[name] = rank;
  return tensor;
}

const DistributionImpl& DistributionImpl::part(std::size_t index) const {
  if (index >= spec_.parts.size()) fail<ArgumentError>("{} needs at least {} part(s)", spec_.kind, index + 1);
  return spec_.parts[index].impl();
}

void DistributionImpl::expect_parts(std::size_t count) const {
  if (spec_.parts.size() != count)
    fail<ArgumentError>("{} takes {} part(s), not {}", spec_.kind, count, spec_.parts.size());
}

const std::string& DistributionImpl::text(const std::string& name) const {
  const auto found = spec_.texts.find(name);
  if (found == spec_.texts.end()) fail<ArgumentError>("{} needs the text {}", spec_.kind, name);
  return found->second;
}

int DistributionImpl::option(const std::string& name) const {
  const auto found = spec_.options.find(name);
  if (found == spec_.options.end()) fail<ArgumentError>("{} needs the option {}", spec_.kind, name);
  return found->second;
}

void DistributionImpl::compute_in_float64() {
  dtype_ = float64;
  literal_ = false;
}

void DistributionImpl::refuse(std::string_view query) const {
  fail<ArgumentError>("{} is not available for {} with event shape {}", query, spec_.kind, to_string(event_shape_));
}

Tensor sum_last(const Tensor& x, int axes) {
  return axes == 0 ? x : sum(reshape(x, join(drop_last(x.shape(), axes), {-1})));
}

Tensor insert_axes(const Tensor& x, int count, int rank) {
  return reshape(x, join(join(drop_last(x.shape(), rank), Shape(count, 1)), take_last(x.shape(), rank)));
}

Tensor fill_last(const Tensor& x, const Shape& tail) {
  return broadcast_to(x, join(drop_last(x.shape(), tail.size()), tail));
}

Tensor flatten_last(const Tensor& x, const Shape& tail) {
  return reshape(fill_last(x, tail), join(drop_last(x.shape(), tail.size()), {-1}));
}

std::vector<int> complement(const std::vector<int>& coordinates, int count) {
  std::vector<int> others = iota(count);
  std::erase_if(others, [&](int i) { return std::ranges::binary_search(coordinates, i); });
  return others;
}

Tensor counting(int count) {
  std::vector<double> values(count);
  std::iota(values.begin(), values.end(), 0.0);
  return Tensor::shared({count}, values);
}

}  // namespace mixden::detail
