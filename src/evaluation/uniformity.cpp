#include "evaluation/uniformity.hpp"

#include <algorithm>

#include "evaluation/p_values.hpp"

namespace mixden::detail {

void Uniformity::add(double value) {
  value = std::clamp(value, 0.0, 1.0);
  Bin& bin = bins_[std::min(static_cast<std::size_t>(value * static_cast<double>(bins_.size())), bins_.size() - 1)];
  bin = {bin.count + 1, std::min(bin.least, value), std::max(bin.greatest, value)};
  ++count_;
}

Pit Uniformity::result() const {
  Pit pit{std::vector<double>(100)};
  if (count_ == 0) return pit;
  const auto total = static_cast<double>(count_);
  double below = 0;
  for (std::size_t k = 0; k < bins_.size(); ++k) {
    const auto& [count, least, greatest] = bins_[k];
    if (count == 0) continue;
    pit.histogram[k * pit.histogram.size() / bins_.size()] += count;
    pit.distance = std::max({pit.distance, least - below / total, (below + 1) / total - least,
                             greatest - (below + count - 1) / total, (below + count) / total - greatest});
    below += count;
  }
  pit.p_value = kolmogorov_p_value(count_, pit.distance);
  return pit;
}

}  // namespace mixden::detail
