#include "evaluation/report/tail_sums.hpp"

#include <fmt/core.h>

#include "runtime/jobs.hpp"

namespace mixden::detail {

void TailSums::add(const Marginal& marginal, const Rows& y, int target, const std::vector<double>& weights) {
  const Law& law = *marginal.law();
  has_excess_ = has_quick_tails(marginal);
  std::vector<Sums> rows(y.rows());
  for (std::size_t k = 0; k < levels.size(); ++k) {
    const bool is_upper = levels[k] > 0.5;
    run_jobs(y.rows(), 0, [&](std::size_t row) {
      if (std::isnan(y(row, target))) return;
      const double* p = marginal.parameters(row);
      const double quantile = law.quantile(p, level_of(levels[k]));
      const double chance = std::exp(law.log_tail(p, quantile, is_upper ? Tail::above : Tail::below));
      const double excess = std::max(0.0, is_upper ? y(row, target) - quantile : quantile - y(row, target));
      rows[row] = {chance, chance, excess > 0 ? 1.0 : 0.0,
                   has_excess_ ? law.excess(p, quantile, is_upper ? Side::upper : Side::lower) : 0, excess};
    });
    for (std::size_t row = 0; row < y.rows(); ++row) {
      for (const auto part : {&Sums::expected, &Sums::observed, &Sums::expected_excess, &Sums::observed_excess})
        sums_[k].*part += weights[row] * (rows[row].*part);
      sums_[k].variance += weights[row] * weights[row] * rows[row].variance;
    }
  }
}

TextTable TailSums::table() const {
  TextTable lines{{"quantile", "rows", "expected", "by chance"}};
  if (has_excess_) lines[0].insert(lines[0].end(), {"excess", "expected excess"});
  for (std::size_t k = 0; k < levels.size(); ++k) {
    const Sums& sums = sums_[k];
    // The weight of a typical row.
    const double unit = sums.expected > 0 ? sums.variance / sums.expected : 1;
    if (sums.expected < unit / 10 && sums.observed == 0) continue;
    // The root of a Poisson count, with 3/8 added, has a deviation of ½ (Anscombe, 1948).
    const auto end = [&](double step) {
      return unit * std::round(std::pow(std::max(0.0, std::sqrt(sums.expected / unit + 0.125) + step), 2) - 0.375) +
             0.0;
    };
    lines.push_back({fmt::format("{} {:.6g}%", levels[k] > 0.5 ? "above" : "below", 100 * levels[k]),
                     rounded(sums.observed), rounded(sums.expected),
                     fmt::format("{} to {}", rounded(end(-0.98)), rounded(end(0.98)))});
    if (has_excess_)
      lines.back().insert(lines.back().end(), {rounded(sums.observed_excess), rounded(sums.expected_excess)});
  }
  return lines.size() == 1 ? TextTable() : lines;
}

}  // namespace mixden::detail
