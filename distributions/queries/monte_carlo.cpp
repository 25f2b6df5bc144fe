#include "distributions/queries/monte_carlo.hpp"

#include <algorithm>
#include <bit>

#include "distributions/queries/answer.hpp"
#include "distributions/structure.hpp"
#include "graph/node.hpp"
#include "runtime/program.hpp"

namespace mixden::detail {

void PowerSums::add(double x) {
  if (!std::isfinite(x)) {
    unbounded_ += x;
    return;
  }
  if (count_++ == 0) origin_ = x;
  double power = 1;
  for (double& sum : sums_) sum += power *= x - origin_;
}

std::array<double, 4> PowerSums::estimates() const {
  if (unbounded_ != 0) return {unbounded_, NAN, 0, 0};
  const auto n = static_cast<double>(count_);
  const double m = sums_[0] / n;
  const double second = std::max(sums_[1] / n - m * m, 0.0);
  const double fourth = (sums_[3] - 4 * m * sums_[2] + 6 * m * m * sums_[1]) / n - 3 * m * m * m * m;
  return {origin_ + m, second * n / (n - 1), std::sqrt(second / (n - 1)),
          std::sqrt(std::max(fourth - second * second, 0.0) / n)};
}

SampleMoments sample_moments(const Distribution& distribution, const std::vector<Tensor>& arguments,
                             std::string_view what, const Query& statistic) {
  if (is_traced(distribution) || std::ranges::any_of(arguments, &Tensor::is_traced)) {
    fail<ArgumentError>("{} of {} needs Monte Carlo, so it is available for predictions but not while tracing", what,
                        to_string(distribution));
  }
  const Distribution stand_in = defer(distribution);
  std::vector<Tensor> tables(arguments.size());
  std::ranges::transform(arguments, tables.begin(), [](const Tensor& argument) { return defer(argument); });
  const Tensor draw = with_rows(statistic(stand_in, tables));
  for (const Tensor& tensor : free_tensors(stand_in)) tables.push_back(tensor);

  constexpr std::size_t draws_per_pass = 256;
  const std::size_t size = draw.size();
  std::vector<PowerSums> sums;
  for (std::size_t pass = 0; pass < monte_carlo_draws / draws_per_pass; ++pass) {
    const Tensor draws = compute({draw}, {draws_per_pass, pass, true, tables})[0];
    const Buffer& values = *draws.node().values;
    sums.resize(values.size() / draws_per_pass);
    for (std::size_t i = 0; i < values.size(); ++i) sums[i / (size * draws_per_pass) * size + i % size].add(values[i]);
  }
  const bool per_row = std::ranges::any_of(tables, &Tensor::is_per_row);
  const auto column = [&](std::size_t which) {
    Buffer values(float64, sums.size());
    for (std::size_t i = 0; i < sums.size(); ++i) values.set(i, sums[i].estimates()[which]);
    return make_constant(std::move(values), draw.shape(), per_row ? std::optional(sums.size() / size) : std::nullopt);
  };
  SampleMoments moments{{column(0), column(2)}, {column(1), column(3)}};
  check_no_nan(moments.mean, what);
  return moments;
}

}  // namespace mixden::detail
