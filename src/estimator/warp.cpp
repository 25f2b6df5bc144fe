#include "estimator/warp.hpp"

#include <algorithm>
#include <limits>

#include "core/moments.hpp"
#include "distributions/numerics/special.hpp"
#include "estimator/row_statistics.hpp"

namespace mixden::detail {
namespace {

/// Distinct values across a column, each with the normal score of its rank.
struct Ladder {
  explicit Ladder(const ValueProfile& profile) {
    constexpr int rungs = 64;
    values = {profile.least};
    for (int k = 1; k <= rungs; ++k) {
      const double value = k == rungs ? profile.most : profile.quantile(static_cast<double>(k) / rungs);
      if (value > values.back()) values.push_back(value);
    }
    for (const double value : values) {
      const auto [first, end] = std::ranges::equal_range(profile.values, value);
      const auto rank = static_cast<double>((first - profile.values.begin()) + (end - profile.values.begin())) / 2;
      scores.push_back(standard_normal_quantile((rank + 0.5) / static_cast<double>(profile.values.size() + 1)));
    }
  }

  /// The correlation of the warped values with their normal scores, which is 1 if the warp makes them normal.
  double normality(const Warp& warp) const {
    std::vector<double> warped(values.size());
    std::ranges::transform(values, warped.begin(), warp);
    return correlation_of(warped, scores);
  }

  std::vector<double> values;
  std::vector<double> scores;
};

/// The mean and deviation of the warped values. The deviation is raised until the range spans at most `most_units`.
std::pair<double, double> units_of(const ValueProfile& profile, const Warp& warp, double most_units) {
  Moments moments;
  for (const double value : profile.values) moments.add(warp(value));
  const double range = warp(profile.most) / most_units - warp(profile.least) / most_units;
  const auto mean = static_cast<double>(moments.mean);
  const double deviation = std::max(moments.stddev(0).value_or(0), range);
  const bool is_constant =
      deviation <= std::numeric_limits<double>::epsilon() * std::abs(mean) || !std::isnormal(deviation);
  return {mean, is_constant ? std::max(1.0, std::abs(mean)) : deviation};
}

}  // namespace

Warp::Warp(const ValueProfile& profile) {
  if (profile.values.empty()) return;
  const Ladder ladder(profile);
  // A feature of two values gets a narrower range, since their distance tells nothing.
  std::tie(centre, unit) = units_of(profile, *this, ladder.values.size() > 2 ? 16 : 4);
  // A uniform has 0.96, and an exponential 0.88.
  constexpr double normal_enough = 0.9;
  double best = ladder.values.size() < 5 ? 1 : ladder.normality(*this);
  if (best >= normal_enough) return;
  Warp trial = *this;
  trial.is_bent = true;
  const double usual = unit;
  // The mildest bends come first, and a sharper one must be clearly better.
  for (int step = 0; step < 16; ++step) {
    trial.knee = usual * std::pow(3.0, -step);
    for (const double point : {profile.quantile(0.5), profile.least, profile.most}) {
      trial.origin = point;
      const double normality = ladder.normality(trial);
      if (!(normality > best + 0.004)) continue;
      best = normality;
      *this = trial;
    }
  }
  if (is_bent) std::tie(shift, spread) = units_of(profile, *this, 8);
}

double Warp::operator()(double x) const {
  return is_bent ? (std::asinh((x - origin) / knee) - shift) / spread : (x - centre) / unit;
}

}  // namespace mixden::detail
