#include "estimator/target_facts.hpp"

#include <algorithm>

#include "data/encoder.hpp"

namespace mixden::detail {

namespace {

/// With this many values, the chance that a further one is of another kind, such as negative or fractional, is at most
/// 1 in 21. Fewer values justify no family that rules anything out.
constexpr std::size_t fewest_to_limit = 20;

struct Tie {
  double value;
  std::size_t rows;
};

std::vector<Tie> ties_of(const std::vector<double>& sorted) {
  std::vector<Tie> ties;
  for (const double value : sorted) {
    if (ties.empty() || ties.back().value != value) ties.push_back({value, 0});
    ++ties.back().rows;
  }
  return ties;
}

/// Values that were merely rounded are about as common as their neighbours.
bool stands_out(const std::vector<Tie>& ties, std::size_t index) {
  constexpr std::size_t reach = 3;
  std::vector<std::size_t> neighbours;
  for (std::size_t k = index - std::min(index, reach); k < std::min(ties.size(), index + reach + 1); ++k) {
    if (k != index) neighbours.push_back(ties[k].rows);
  }
  std::ranges::sort(neighbours);
  return neighbours.empty() || ties[index].rows >= 5 * neighbours[neighbours.size() / 2];
}

}  // namespace

std::vector<double> TargetFacts::Target::masses() const {
  const std::size_t rows = profile.values.size();
  if (rows < fewest_to_limit) return {};
  const std::vector<Tie> ties = ties_of(profile.values);
  const auto is_common = [&](const Tie& tie) { return tie.rows >= 5 && 200 * tie.rows >= rows; };
  std::size_t common_rows = 0;
  for (const Tie& tie : ties) common_rows += is_common(tie) ? tie.rows : 0;
  // On a short scale, such as ratings, every common value is a mass.
  const bool are_few = std::ranges::count_if(ties, is_common) <= 12 && 100 * common_rows >= 95 * rows;
  // Beside many zeros, a value need only be common among the rest.
  const std::size_t commonest = std::ranges::max(ties, {}, &Tie::rows).rows;
  const auto is_large = [&](const Tie& tie) {
    return 100 * tie.rows >= 3 * (rows - (tie.rows < commonest ? commonest : 0));
  };
  std::vector<double> found;
  for (std::size_t k = 0; k < ties.size(); ++k) {
    const bool is_marker = profile.marker && ties[k].value == profile.marker->value;
    if (is_marker || (is_common(ties[k]) && (are_few || (is_large(ties[k]) && stands_out(ties, k)))))
      found.push_back(ties[k].value);
  }
  return found;
}

std::vector<double> TargetFacts::Target::values_but(const std::vector<double>& masses) const {
  std::vector<double> values = profile.values;
  std::erase_if(values, [&](double value) { return std::ranges::binary_search(masses, value); });
  return values;
}

bool TargetFacts::Target::is_amount() const {
  if (least < 0 || profile.values.size() < fewest_to_limit) return false;
  // Many zeros, and nothing below them.
  if (profile.quantile(0.03) == 0 && profile.values[2] == 0) return true;
  const double median = profile.quantile(0.5);
  return profile.quantile(0.95) - median > 1.5 * (median - profile.quantile(0.05)) &&
         profile.quantile(0.05) < 0.7 * median;
}

bool TargetFacts::Target::is_count() const {
  if (!is_whole || least < 0 || profile.values.size() < fewest_to_limit) return false;
  // Zeros beside whole sums of money are no counts.
  const std::vector<double> positive = values_but({0});
  return positive.empty() || positive[positive.size() / 20] <= 100;
}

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
