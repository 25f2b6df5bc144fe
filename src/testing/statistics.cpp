#include "mixden/testing/statistics.hpp"

#include <algorithm>
#include <numeric>

#include "distributions/numerics/formulas.hpp"
#include "evaluation/p_values.hpp"
#include "mixden/testing/checks.hpp"
#include "testing/rate.hpp"
#include "testing/tails.hpp"

namespace mixden::testing {

using namespace detail;

namespace {

using Values = std::vector<double>;

Values in_order(Values samples) {
  if (samples.empty()) fail<ArgumentError>("there are no samples to test");
  if (const auto found = std::ranges::find_if(samples, [](double x) { return std::isnan(x); });
      found != samples.end()) {
    fail<ArgumentError>("sample {} is NaN", found - samples.begin());
  }
  std::ranges::sort(samples);
  return samples;
}

double level_at(const Cdf& cdf, double x) {
  const double level = cdf(x);
  if (!domains::probability.contains(level))
    fail<ArgumentError>("the cdf at {} is {}; it must be between 0 and 1", x, level);
  return level;
}

/// Where the empirical cdf is furthest from what it should be.
struct Gap {
  double at = 0;
  double found = 0;
  double expected = 0;

  double size() const { return std::abs(found - expected); }
  void widen(const Gap& other) { *this = other.size() > size() ? other : *this; }
};

Gap widest_gap(const Values& samples, const Cdf& cdf, bool may_jump = false) {
  const Values x = in_order(samples);
  const auto n = static_cast<double>(x.size());
  Gap gap;
  for (std::size_t first = 0, end = 0; first < x.size(); first = end) {
    while (end < x.size() && x[end] == x[first]) ++end;
    const double level = level_at(cdf, x[first]);
    gap.widen({x[first], static_cast<double>(first) / n,
               may_jump ? level_at(cdf, std::nextafter(x[first], -INFINITY)) : level});
    gap.widen({x[first], static_cast<double>(end) / n, level});
  }
  return gap;
}

Gap widest_gap(const Values& first, const Values& second) {
  const Values a = in_order(first);
  const Values b = in_order(second);
  const auto share = [](const Values& x, double at) {
    return static_cast<double>(std::ranges::upper_bound(x, at) - x.begin()) / static_cast<double>(x.size());
  };
  Gap gap;
  for (const Values* points : {&a, &b}) {
    for (const double x : *points) gap.widen({x, share(a, x), share(b, x)});
  }
  return gap;
}

TestResult two_sample_result(const Gap& gap, std::int64_t first, std::int64_t second) {
  return {gap.size(),
          two_sample_p_value(first, second, std::llround(gap.size() * static_cast<double>(first * second)))};
}

Report judge(const Gap& gap, double p_value, std::size_t samples, double rate) {
  check_rate(rate);
  if (p_value >= rate) return {};
  return {
      {fmt::format("of {} samples a share of {:.4g} is at most {:.6g}, where {:.4g} is expected: the "
                   "Kolmogorov-Smirnov distance {:.3g} has p = {:.2g}, below the false-failure rate {:.2g}",
                   samples, gap.found, gap.at, gap.expected, gap.size(), p_value, rate)}};
}

}  // namespace

TestResult kolmogorov_smirnov(const Values& samples, const Cdf& cdf) {
  const double distance = widest_gap(samples, cdf).size();
  return {distance, kolmogorov_p_value(samples.size(), distance)};
}

TestResult kolmogorov_smirnov(const Values& first, const Values& second) {
  return two_sample_result(widest_gap(first, second), std::ssize(first), std::ssize(second));
}

TestResult anderson_darling(const Values& samples, const Cdf& cdf) {
  const auto n = static_cast<double>(samples.size());
  double statistic = 0;
  double odd = -1;
  for (const double x : in_order(samples)) {
    const double level = level_at(cdf, x);
    odd += 2;
    statistic -= 1 + (odd * std::log(level) + (2 * n - odd) * std::log1p(-level)) / n;
  }
  return {statistic, anderson_darling_p_value(samples.size(), statistic)};
}

TestResult chi_square(const Values& counts, const Values& probabilities) {
  if (counts.size() != probabilities.size())
    fail<ArgumentError>("there are {} counts for {} probabilities", counts.size(), probabilities.size());
  const double total = std::accumulate(counts.begin(), counts.end(), 0.0);
  const double whole = std::accumulate(probabilities.begin(), probabilities.end(), 0.0);
  require(std::abs(whole - 1) < 1e-6, "the sum of the probabilities", whole, "1");
  require(total > 0, "the sum of the counts", total, "positive");
  double statistic = 0;
  double freedom = -1;
  for (std::size_t k = 0; k < counts.size(); ++k) {
    require(domains::count.contains(counts[k]), "a count", counts[k], domains::count.description);
    require(probabilities[k] >= 0, "a probability", probabilities[k], "at least 0");
    const double expected = total * probabilities[k];
    if (counts[k] != expected) statistic += (counts[k] - expected) * (counts[k] - expected) / expected;
    freedom += expected > 0 ? 1 : 0;
  }
  if (freedom == 0) return {statistic, std::isinf(statistic) ? 0.0 : 1.0};
  return {statistic, std::exp(formulas::log_gamma_tail(freedom / 2, statistic / 2, Side::upper))};
}

TestResult dkw(const Values& samples, const Cdf& cdf) {
  const double distance = widest_gap(samples, cdf, true).size();
  return {distance, std::min(1.0, 2 * std::exp(-2 * static_cast<double>(samples.size()) * distance * distance))};
}

double dkw_bound(std::size_t samples, double rate) {
  check_rate(rate);
  require(samples > 0, "the number of samples", samples, "positive");
  return std::sqrt(std::log(2 / rate) / (2 * static_cast<double>(samples)));
}

Values uniform_scores(const Values& samples, const Distribution& distribution, Generator& generator) {
  if (!distribution.batch_shape().empty()) fail<ShapeError>("samples are tested against one distribution, not a batch");
  const Tensor x = Tensor::per_row(samples, {});
  Values scores = distribution.cdf(x).values();
  if (distribution.impl().measure(0) == Measure::density) return scores;
  const Values before = probability_below(distribution, x);
  for (std::size_t i = 0; i < scores.size(); ++i) scores[i] = std::lerp(before[i], scores[i], generator.uniform());
  return scores;
}

std::string to_string(const Report& report) {
  std::string text;
  for (const std::string& line : report.failures) text += fmt::format("\n  failed: {}", line);
  for (const std::string& line : report.skipped) text += fmt::format("\n  skipped: {}", line);
  return text;
}

Report check_samples(const Values& samples, const Cdf& cdf, double rate) {
  const Gap gap = widest_gap(samples, cdf);
  return judge(gap, kolmogorov_p_value(samples.size(), gap.size()), samples.size(), rate);
}

Report check_samples(const Values& samples, const Distribution& distribution, double rate) {
  // A seed that the samples' own generator is unlikely to have had.
  Generator generator{0x6A09E667F3BCC909ULL + samples.size()};
  const Values scores = uniform_scores(samples, distribution, generator);
  Gap gap = widest_gap(scores, uniform_cdf);
  gap.at = samples[std::ranges::find(scores, gap.at) - scores.begin()];
  return judge(gap, kolmogorov_p_value(samples.size(), gap.size()), samples.size(), rate);
}

Report check_samples(const Values& samples, const Values& others, double rate) {
  const Gap gap = widest_gap(samples, others);
  return judge(gap, two_sample_result(gap, std::ssize(samples), std::ssize(others)).p_value, samples.size(), rate);
}

Report check_counts(const Values& counts, const Values& probabilities, double rate) {
  check_rate(rate);
  const TestResult result = chi_square(counts, probabilities);
  if (result.p_value >= rate) return {};
  const double total = std::accumulate(counts.begin(), counts.end(), 0.0);
  const int worst = std::ranges::max(iota(static_cast<int>(counts.size())), {}, [&](int k) {
    return std::abs(counts[k] - total * probabilities[k]) / std::sqrt(probabilities[k] + 1e-300);
  });
  return {
      {fmt::format("class {} has the count {}, where {:.6g} is expected: chi-square {:.4g} has p = {:.2g}, below the "
                   "false-failure rate {:.2g}",
                   worst, counts[worst], total * probabilities[worst], result.statistic, result.p_value, rate)}};
}

}  // namespace mixden::testing
