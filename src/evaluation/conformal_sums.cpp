#include "evaluation/conformal_sums.hpp"

#include <algorithm>
#include <cmath>

#include "evaluation/classes.hpp"

namespace mixden::detail {

ConformalSums::ConformalSums(const Model& model, std::vector<double> levels, std::size_t targets)
    : calibration_(model),
      levels_(std::move(levels)),
      sums_(targets, std::vector<IntervalScore>(levels_.size())),
      set_sums_(targets, std::vector<SetScore>(levels_.size())),
      weights_(targets) {}

void ConformalSums::add_sets(const Distribution& prediction, const Rows& y, const std::vector<double>& weights,
                             int target) {
  const Marginal marginal(prediction, target);
  for (std::size_t level = 0; level < levels_.size() && marginal.classes() > 0; ++level) {
    const std::vector<std::vector<int>> sets =
        class_sets(marginal, y.rows(), calibration_.mass(levels_[level], target));
    SetScore& sums = set_sums_[target][level];
    for (std::size_t row = 0; row < y.rows(); ++row) {
      if (std::isnan(y(row, target))) continue;
      sums.coverage += std::ranges::count(sets[row], y(row, target)) > 0 ? weights[row] : 0;
      sums.size += weights[row] * static_cast<double>(sets[row].size());
    }
  }
}

void ConformalSums::add(const Distribution& prediction, const Rows& y, const std::vector<double>& weights) {
  for (int k = 0; k < y.width(); ++k) add_sets(prediction, y, weights, k);
  for (std::size_t level = 0; level < levels_.size(); ++level) {
    const Bounds bounds = calibration_.interval(prediction, y.rows(), levels_[level]);
    const Rows low(bounds.low);
    const Rows high(bounds.high);
    for (std::size_t row = 0; row < y.rows(); ++row) {
      for (int k = 0; k < y.width(); ++k) {
        if (std::isnan(y(row, k)) || weights[row] == 0) continue;
        if (level == 0) weights_[k] += weights[row];
        sums_[k][level].coverage += y(row, k) >= low(row, k) && y(row, k) <= high(row, k) ? weights[row] : 0;
        sums_[k][level].width += weights[row] * (high(row, k) - low(row, k));
      }
    }
  }
}

void ConformalSums::add_to(Evaluation& scores) const {
  for (std::size_t k = 0; k < scores.targets.size(); ++k) {
    for (std::size_t level = 0; level < scores.targets[k].intervals.size(); ++level) {
      scores.targets[k].conformal_intervals.push_back(
          {levels_[level], sums_[k][level].coverage / weights_[k], sums_[k][level].width / weights_[k]});
    }
    for (std::size_t level = 0; level < levels_.size() && !scores.targets[k].classes.empty(); ++level) {
      scores.targets[k].conformal_sets.push_back(
          {levels_[level], set_sums_[k][level].coverage / weights_[k], set_sums_[k][level].size / weights_[k]});
    }
  }
}

}  // namespace mixden::detail
