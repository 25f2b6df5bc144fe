#include "evaluation/conformal_sums.hpp"

#include <cmath>

namespace mixden::detail {

ConformalSums::ConformalSums(const Model& model, std::vector<double> levels, std::size_t targets)
    : calibration_(model),
      levels_(std::move(levels)),
      sums_(targets, std::vector<IntervalScore>(levels_.size())),
      weights_(targets) {}

void ConformalSums::add(const Distribution& prediction, const Rows& y, const std::vector<double>& weights) {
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
  }
}

}  // namespace mixden::detail
