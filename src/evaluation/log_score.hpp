#pragma once

#include <span>

#include "evaluation/weighted_mean.hpp"

namespace mixden::detail {

/// The weighted mean of rows' log-probabilities. A row that was given no probability at all, such as 2.5 among counts,
/// counts as `penalty` nats below the mean of the others. So one odd value does not make the score infinite, and yet
/// ruling rows out is costly. The mean is −∞ only if all rows are impossible.
class LogScore {
 public:
  static constexpr double penalty = 20;

  /// A row of weight 0 is left out.
  void add(double log_prob, double weight);

  std::size_t rows() const { return possible_.count() + impossible_.count(); }
  std::size_t impossible_rows() const { return impossible_.count(); }
  /// NaN if there are no rows.
  double mean() const { return all().mean(); }
  double error() const { return all().error(); }

 private:
  WeightedMean all() const;

  WeightedMean possible_;
  /// The rows without any probability. Only their number and weights matter.
  WeightedMean impossible_;
};

/// The mean of a LogScore, for rows that each have a weight.
double mean_log_prob(std::span<const double> log_probs, std::span<const double> weights);

}  // namespace mixden::detail
