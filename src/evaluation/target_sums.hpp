#pragma once

#include "evaluation/class_sums.hpp"
#include "evaluation/log_score.hpp"
#include "evaluation/marginal.hpp"
#include "evaluation/uniformity.hpp"

namespace mixden::detail {

/// One coordinate's scores for each row. They mean nothing where its value is missing.
struct RowScores {
  std::vector<double> log_probs;
  /// Empty unless the values lie on a line.
  std::vector<double> crps{};
};

/// The running sums behind the scores of one coordinate.
class TargetSums {
 public:
  /// `key` and a row's number place its PIT within a jump of the cdf.
  TargetSums(const std::vector<double>& levels, std::uint64_t key);

  /// `y` has one value for each row, NaN where it is missing.
  RowScores add(const Marginal& marginal, const std::vector<double>& y, const std::vector<double>& weights);
  /// Adds to `notes` the reason for each score that could not be computed.
  TargetScores result(std::vector<std::string>& notes) const;

 private:
  /// Adds the NLL and the PIT. Returns each row's log-probability.
  std::vector<double> add_places(const Marginal& marginal, const std::vector<double>& y,
                                 const std::vector<double>& weights);
  /// Adds the scores that need a distance. Returns each row's CRPS.
  std::vector<double> add_distances(const Marginal& marginal, const std::vector<double>& y,
                                    const std::vector<double>& weights);
  std::vector<double> crps_of_rows(const Marginal& marginal, const std::vector<double>& y);

  std::uint64_t key_;
  Generator generator_;
  ValueKind kind_ = ValueKind::number;
  std::size_t rows_seen_ = 0;
  /// The means are still sums, which `result` divides by `weight_`.
  TargetScores sums_;
  LogScore log_prob_;
  double weight_ = 0;
  double squares_ = 0;
  std::string why_no_mean_;
  double crps_ = 0;
  bool is_crps_estimated_ = false;
  Uniformity places_;
  RankedSums by_mean_;
  std::optional<ClassSums> classes_;
};

}  // namespace mixden::detail
