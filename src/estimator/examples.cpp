#include "estimator/examples.hpp"

#include <algorithm>
#include <cmath>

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
  Examples result{select_rows(x, chosen), select_rows(y, chosen), targets, select_rows(weights, chosen), loss};
  for (const std::size_t row : chosen) result.places.push_back(places[row]);
  return result;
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
    if (std::isfinite(value)) values.push_back(value);
  }
  return values;
}

std::vector<double> Examples::losses(const Model& model) const {
  if (loss.terms()[0].allow == Loss::Allow::nothing) return (-model.log_prob(x, y)).values();
  return sum_all(loss.terms()[0].function(model.predict(x), y)).values();
}

}  // namespace mixden::detail
