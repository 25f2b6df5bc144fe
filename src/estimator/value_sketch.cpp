#include "estimator/value_sketch.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <ranges>

#include "core/hash.hpp"

namespace mixden::detail {
namespace {

using Counts = std::map<double, std::size_t>;
using Oddity = ValueProfile::Oddity;

constexpr std::size_t extremes_kept = 16;
/// Fewer distinct values do not show what is usual.
constexpr std::size_t fewest_to_judge = 10;

void count_if_extreme(Counts& highest, double value) {
  if (highest.size() == extremes_kept && value < highest.begin()->first) return;
  ++highest[value];
  if (highest.size() > extremes_kept) highest.erase(highest.begin());
}

bool looks_like_a_marker(double value) {
  const std::string digits = fmt::format("{}", std::abs(value));
  const bool is_nines = digits[0] == '9' && digits.find_first_not_of("9.") == std::string::npos;
  return (is_nines && value != 9) || value == -1 || value == -32768 || std::abs(value) == 32767 || value == 65535;
}

/// The high end of a column. The low end is that of its negatives.
struct End {
  double last;
  std::optional<Oddity> wild{};
  std::optional<Oddity> marker{};
};

/// Looks for wild values and a marker among the highest values. `sign` turns the values back into the column's own.
End judge_end(const Counts& highest, const std::vector<double>& sorted, std::size_t count, double sign) {
  End end{highest.rbegin()->first};
  const Oddity top{sign * end.last, highest.rbegin()->second};
  if (highest.size() < fewest_to_judge) {
    // Such as 99 among answers from 1 to 5.
    const double inner = highest.size() > 2 ? std::next(highest.rbegin())->first : end.last;
    if (end.last - inner > 3 * (inner - highest.begin()->first) && looks_like_a_marker(top.value)) end.marker = top;
    return end;
  }
  std::vector<double> distinct = sorted;
  distinct.erase(std::unique(distinct.begin(), distinct.end()), distinct.end());
  const double far_side = distinct[std::min<std::size_t>(distinct.size() / 10 + 1, distinct.size() - 1)];
  const double middle = distinct[distinct.size() / 2];
  std::size_t beyond = 0;
  for (auto outer = highest.rbegin(); std::distance(outer, highest.rend()) >= std::ssize(highest) / 2; ++outer) {
    const double inner = std::next(outer)->first;
    const double gap = outer->first - inner;
    if (outer == highest.rbegin() && gap > (inner - far_side) / 2 && looks_like_a_marker(top.value)) end.marker = top;
    beyond += outer->second;
    if (beyond > 1 + count / 200) break;
    // Amounts that span many orders of magnitude have such gaps by nature.
    const bool is_long_tail = far_side > 0 && std::log(outer->first / inner) < 2 * std::log(inner / middle);
    if (inner <= far_side || gap <= 10 * (inner - far_side) || is_long_tail) continue;
    end.last = inner;
    end.wild = {top.value, beyond};
  }
  return end;
}

}  // namespace

double ValueProfile::quantile(double probability) const {
  if (values.empty()) return 0;
  return values[std::llround(probability * static_cast<double>(values.size() - 1))];
}

void ValueSketch::add(double value) {
  count_if_extreme(highest_, value);
  count_if_extreme(lowest_, -value);
  ++count_;
  if (sample_.size() < capacity_) return sample_.push_back(value);
  // Reservoir sampling: each of the values so far is in the sample with the same chance.
  if (const std::size_t place = mix(0, count_) % count_; place < capacity_) sample_[place] = value;
}

std::vector<double> ValueSketch::sample() const {
  std::vector<double> sorted = sample_;
  std::ranges::sort(sorted);
  return sorted;
}

ValueProfile ValueSketch::profile() const {
  if (count_ == 0) return {};
  ValueProfile profile{count_, sample()};
  std::vector<double> negatives(profile.values.size());
  std::ranges::transform(profile.values, negatives.rbegin(), std::negate());
  const End high = judge_end(highest_, profile.values, count_, 1);
  const End low = judge_end(lowest_, negatives, count_, -1);
  profile.least = -low.last;
  profile.most = std::max(high.last, profile.least);
  profile.wild = high.wild ? high.wild : low.wild;
  profile.marker = low.marker ? low.marker : high.marker;
  for (double& value : profile.values) value = std::clamp(value, profile.least, profile.most);
  return profile;
}

}  // namespace mixden::detail
