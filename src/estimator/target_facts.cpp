#include "estimator/target_facts.hpp"

#include <algorithm>

#include "data/encoder.hpp"

namespace mixden::detail {

TargetFacts::TargetFacts(const Encoder& encoder) {
  for (const ColumnCode& code : encoder.targets) targets.push_back({static_cast<int>(code.labels.size())});
}

void TargetFacts::add(const Rows& y) {
  for (std::size_t row = 0; row < y.rows(); ++row) {
    for (int column = 0; column < y.width(); ++column) {
      const double value = y(row, column);
      has_missing |= std::isnan(value);
      if (!std::isfinite(value)) continue;
      Target& target = targets[column % targets.size()];
      target.least = std::min(target.least, value);
      target.most = std::max(target.most, value);
      // Whole ends of an interval say nothing of the value between them.
      const double other_end = y(row, static_cast<int>((column + targets.size()) % y.width()));
      target.is_whole &= value == std::floor(value) && (other_end == value || std::isinf(other_end));
    }
  }
}

}  // namespace mixden::detail
