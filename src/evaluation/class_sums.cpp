#include "evaluation/class_sums.hpp"

#include <algorithm>

#include "core/fail.hpp"
#include "evaluation/classes.hpp"

namespace mixden::detail {

ClassSums::ClassSums(int classes)
    : classes_(classes),
      confusion_(classes, std::vector<double>(classes)),
      occurred_(classes, RankedSums(std::clamp((1 << 20) / classes, 1024, 65'536))) {}

void ClassSums::add(const Marginal& marginal, const std::vector<double>& y, const std::vector<double>& weights) {
  if (marginal.classes() != classes_)
    fail<ShapeError>("this prediction has {} classes, but the earlier ones had {}", marginal.classes(), classes_);
  const std::vector<double> all = class_probabilities(marginal, y.size(), classes_);
  for (std::size_t row = 0; row < y.size(); ++row) {
    if (std::isnan(y[row])) continue;
    const std::span own = std::span(all).subspan(row * classes_, classes_);
    const double weight = weights[row];
    const auto likeliest = static_cast<int>(std::ranges::max_element(own) - own.begin());
    const auto count = [&](RankedSums& sums, int k) {
      sums.add(own[k], y[row] == k ? 1 : 0, weight, std::max(0.0, own[k] * (1 - own[k])));
    };
    weight_ += weight;
    count(hits_, likeliest);
    // A value that is no class has no line in the matrix, and counts as wrong.
    for (int k = 0; k < classes_; ++k) {
      count(occurred_[k], k);
      squares_ += weight * std::pow(own[k] - (y[row] == k ? 1 : 0), 2);
      if (y[row] == k) confusion_[k][likeliest] += weight;
    }
  }
}

void ClassSums::add_to(TargetScores& scores) const {
  scores.classes = class_labels({}, classes_);
  scores.confusion = confusion_;
  scores.brier = squares_ / weight_ / (classes_ == 2 ? 2 : 1);
  scores.tenths = (classes_ == 2 ? occurred_[1] : hits_).tenths();
  double right = 0;
  double areas = 0;
  int curves = 0;
  for (int k = 0; k < classes_; ++k) {
    right += confusion_[k][k];
    if (const std::optional<double> area = occurred_[k].auc()) {
      areas += *area;
      ++curves;
    }
  }
  scores.accuracy = right / weight_;
  // Probabilities near 1 have lost digits, so of two classes only the second's are ranked.
  if (curves > 0) scores.auc = classes_ == 2 ? occurred_[1].auc() : std::optional(areas / curves);
}

}  // namespace mixden::detail
