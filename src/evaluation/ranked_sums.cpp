#include "evaluation/ranked_sums.hpp"

#include <algorithm>
#include <cmath>

namespace mixden::detail {

void RankedSums::Pool::add(const Pool& other) {
  weight += other.weight;
  predicted += (other.predicted - predicted) * (other.weight / weight);
  observed += other.observed;
  variance += other.variance;
}

void RankedSums::add(double predicted, double observed, double weight, double variance) {
  if (pools_.size() >= capacity_) pools_ = pooled(capacity_ / 4);
  pools_.push_back({predicted, weight, weight * observed, weight * weight * variance});
  weight_ += weight;
}

std::vector<RankedSums::Pool> RankedSums::ranked() const {
  std::vector<Pool> sorted = pools_;
  std::ranges::sort(sorted, {}, &Pool::predicted);
  std::vector<Pool> distinct;
  for (const Pool& pool : sorted) {
    if (distinct.empty() || distinct.back().predicted != pool.predicted) distinct.emplace_back();
    distinct.back().add(pool);
  }
  return distinct;
}

std::vector<RankedSums::Pool> RankedSums::pooled(std::size_t count) const {
  std::vector<Pool> groups;
  double below = 0;
  double last_place = -1;
  for (const Pool& pool : ranked()) {
    const double place = std::floor((below + pool.weight / 2) / weight_ * static_cast<double>(count));
    if (place != last_place) groups.emplace_back();
    groups.back().add(pool);
    below += pool.weight;
    last_place = place;
  }
  return groups;
}

std::vector<Tenth> RankedSums::tenths() const {
  std::vector<Tenth> result;
  for (const auto& [predicted, weight, observed, variance] : pooled(10))
    result.push_back({weight, predicted, observed / weight, std::sqrt(variance) / weight});
  return result;
}

std::optional<double> RankedSums::auc() const {
  double zeros = 0;
  double ones = 0;
  double pairs = 0;
  for (const Pool& pool : ranked()) {
    const double own_zeros = pool.weight - pool.observed;
    pairs += pool.observed * (zeros + own_zeros / 2);
    zeros += own_zeros;
    ones += pool.observed;
  }
  return zeros > 0 && ones > 0 ? std::optional(pairs / (zeros * ones)) : std::nullopt;
}

}  // namespace mixden::detail
