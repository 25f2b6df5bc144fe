#include "evaluation/log_score.hpp"

namespace mixden::detail {

void LogScore::add(double log_prob, double weight) {
  if (weight > 0) (log_prob == -INFINITY ? impossible_ : possible_).add(log_prob, weight);
}

WeightedMean LogScore::all() const {
  WeightedMean result = possible_;
  result.add_in_place_of(impossible_, possible_.count() > 0 ? possible_.mean() - penalty : -INFINITY);
  return result;
}

double mean_log_prob(std::span<const double> log_probs, std::span<const double> weights) {
  LogScore score;
  for (std::size_t row = 0; row < log_probs.size(); ++row) score.add(log_probs[row], weights[row]);
  return score.mean();
}

}  // namespace mixden::detail
