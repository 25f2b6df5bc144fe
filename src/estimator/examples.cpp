#include "estimator/examples.hpp"

#include <algorithm>
#include <cmath>

#include "estimator/row_statistics.hpp"

namespace mixden::detail {
namespace {

Tensor select_rows(const Tensor& tensor, const std::vector<std::size_t>& chosen) {
  if (!tensor.defined()) return {};
  const Rows table(tensor);
  std::vector<double> values;
  values.reserve(chosen.size() * table.width());
  for (const std::size_t row : chosen) {
    for (int column = 0; column < table.width(); ++column) values.push_back(table(row, column));
  }
  return Tensor::per_row(Rows(values, table.width()), tensor.shape());
}

}  // namespace

Examples Examples::select(const std::vector<std::size_t>& chosen) const {
  return {select_rows(x, chosen), select_rows(y, chosen), targets, select_rows(weights, chosen), loss, facts};
}

double Examples::observed(std::size_t row, int target) const {
  const Rows table(y);
  const double low = table(row, target);
  return std::isfinite(low) ? low : table(row, table.width() - targets + target);
}

std::vector<double> Examples::observed(int target) const {
  std::vector<double> values;
  for (std::size_t row = 0; row < rows(); ++row) {
    const double value = observed(row, target);
    if (std::isfinite(value) && (!weights.defined() || Rows(weights)(row, 0) > 0)) values.push_back(value);
  }
  return values;
}

History Examples::fit(Model& model, FitOptions plan) const {
  plan.loss = loss;
  if (weights.defined()) plan.sample_weights = weights;
  return mixden::fit(model, x, y, plan);
}

std::vector<double> Examples::losses(const Model& model) const {
  std::vector<double> values = sum_all(loss.terms()[0].function(model.predict(x), y)).values();
  if (!weights.defined()) return values;
  const std::vector<double> own = weights.values();
  const double mean = mean_of(own);
  for (std::size_t row = 0; row < values.size(); ++row) values[row] = own[row] > 0 ? values[row] * own[row] / mean : 0;
  return values;
}

}  // namespace mixden::detail
