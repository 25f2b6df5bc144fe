#include "evaluation/uniformity.hpp"

#include <algorithm>
#include <cmath>
#include <tuple>

#include "evaluation/p_values.hpp"

namespace mixden::detail {

void Uniformity::add(double value, double weight) {
  value = std::clamp(value, 0.0, 1.0);
  Bin& bin = bins_[std::min(static_cast<std::size_t>(value * static_cast<double>(bins_.size())), bins_.size() - 1)];
  bin.weight += weight;
  if (value < bin.least) std::tie(bin.least, bin.weight_of_least) = std::pair(value, weight);
  if (value > bin.greatest) std::tie(bin.greatest, bin.weight_of_greatest) = std::pair(value, weight);
  ++count_;
  total_ += weight;
  squared_weights_ += weight * weight;
}

Pit Uniformity::result() const {
  Pit pit{std::vector<double>(100)};
  if (count_ == 0) return pit;
  const double mean_weight = total_ / static_cast<double>(count_);
  double below = 0;
  for (std::size_t k = 0; k < bins_.size(); ++k) {
    const auto& [weight, least, weight_of_least, greatest, weight_of_greatest] = bins_[k];
    if (weight == 0) continue;
    pit.histogram[k * pit.histogram.size() / bins_.size()] += weight / mean_weight;
    pit.distance =
        std::max({pit.distance, least - below / total_, (below + weight_of_least) / total_ - least,
                  greatest - (below + weight - weight_of_greatest) / total_, (below + weight) / total_ - greatest});
    below += weight;
  }
  pit.effective_rows = total_ * total_ / squared_weights_;
  pit.p_value = kolmogorov_p_value(std::lround(pit.effective_rows), pit.distance);
  return pit;
}

}  // namespace mixden::detail
