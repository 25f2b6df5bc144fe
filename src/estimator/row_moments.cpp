#include "estimator/row_moments.hpp"

#include <limits>

#include "estimator/examples.hpp"

namespace mixden::detail {

void RowMoments::add(const Examples& examples, std::size_t row) {
  inputs_.resize(examples.x.size());
  targets_.resize(examples.targets);
  if (examples.weights.defined() && Rows(examples.weights)(row, 0) == 0) return;
  const Rows x(examples.x);
  for (int k = 0; k < x.width(); ++k) inputs_[k].add(x(row, k));
  for (int k = 0; k < examples.targets; ++k) {
    if (const double value = examples.observed(row, k); std::isfinite(value)) targets_[k].add(value);
  }
}

Scaling RowMoments::scaling_of(const std::vector<Moments>& columns) {
  Scaling scaling;
  for (const Moments& column : columns) {
    scaling.mean.push_back(static_cast<double>(column.mean));
    scaling.stddev.push_back(column.stddev(std::numeric_limits<double>::epsilon()).value_or(1));
  }
  return scaling;
}

}  // namespace mixden::detail
