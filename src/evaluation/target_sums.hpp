#pragma once

#include "evaluation/log_score.hpp"
#include "evaluation/marginal.hpp"
#include "evaluation/uniformity.hpp"

namespace mixden::detail {

/// The running sums behind the scores of one coordinate.
class TargetSums {
 public:
  /// `key` and a row's number place its PIT within a jump of the cdf.
  TargetSums(const std::vector<double>& levels, std::uint64_t key);

  /// `y` has one value for each row, NaN where it is missing.
  void add(const Marginal& marginal, const std::vector<double>& y, const std::vector<double>& weights);
  /// Adds to `notes` the reason for each score that could not be computed.
  TargetScores result(std::vector<std::string>& notes) const;

 private:
  void add_places(const Marginal& marginal, const std::vector<double>& y, const std::vector<double>& weights);
  void add_distances(const Marginal& marginal, const std::vector<double>& y, const std::vector<double>& weights);
  std::vector<double> crps_of_rows(const Marginal& marginal, const std::vector<double>& y);

  std::uint64_t key_;
  Generator generator_;
  ValueKind kind_ = ValueKind::number;
  std::size_t rows_seen_ = 0;
  /// Here its means are still sums.
  TargetScores sums_;
  LogScore log_prob_;
  double weight_ = 0;
  double hits_ = 0;
  double squares_ = 0;
  std::string why_no_mean_;
  double crps_ = 0;
  bool is_crps_estimated_ = false;
  Uniformity places_;
};

}  // namespace mixden::detail
