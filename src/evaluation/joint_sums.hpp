#pragma once

#include "evaluation/uniformity.hpp"

namespace mixden::detail {

/// Where each row of `y` ranks among draws from its prediction: by its density, from the highest down, and then by
/// each coordinate. Ties and the place within a rank are random, so every rank is exactly uniform on 0 to 1 if `y`
/// follows the prediction. A row with a missing value has none. The noise depends on `key` and a row's number, which
/// starts at `first_row`.
std::vector<std::vector<double>> ranks_among_draws(const Distribution& prediction, const Rows& y, std::uint64_t key,
                                                   std::size_t first_row = 0);

/// The running sums behind the joint scores of several targets.
class JointSums {
 public:
  JointSums(const std::vector<double>& levels, std::uint64_t key);

  void add(const Distribution& prediction, const Rows& y, const std::vector<double>& weights);
  /// Adds to `notes` what a reader of any of the scores should know.
  std::optional<JointScores> result(std::vector<std::string>& notes) const;

 private:
  std::uint64_t key_;
  std::size_t rows_seen_ = 0;
  /// The coverages are sums of weights, which `result` divides by `weight_`.
  JointScores sums_;
  double weight_ = 0;
  Uniformity ranks_;
  bool has_drawn_marginals_ = false;
  std::string refusal_;
};

}  // namespace mixden::detail
