#include "estimator/row_statistics.hpp"

#include <cmath>
#include <numeric>

namespace mixden::detail {

double mean_of(const std::vector<double>& values) {
  return std::accumulate(values.begin(), values.end(), 0.0) / static_cast<double>(values.size());
}

double difference_error(const std::vector<double>& a, const std::vector<double>& b) {
  if (a.size() < 2 || b.size() < 2) return 0;
  const double difference = mean_of(a) - mean_of(b);
  if (!std::isfinite(difference)) return 0;
  double squares = 0;
  for (std::size_t row = 0; row < a.size(); ++row) squares += std::pow(a[row] - b[row] - difference, 2);
  const auto rows = static_cast<double>(a.size());
  return std::sqrt(squares / (rows - 1) / rows);
}

double correlation_of(const std::vector<double>& a, const std::vector<double>& b) {
  const auto product = [](const std::vector<double>& u, const std::vector<double>& v) {
    const double first = mean_of(u);
    const double second = mean_of(v);
    double total = 0;
    for (std::size_t k = 0; k < u.size(); ++k) total += (u[k] - first) * (v[k] - second);
    return total;
  };
  return product(a, b) / std::sqrt(product(a, a) * product(b, b));
}

}  // namespace mixden::detail
