#pragma once

#include <concepts>
#include <functional>
#include <ostream>
#include <ranges>
#include <sstream>
#include <string>
#include <utility>
#include <vector>

#include "mixden/testing/checks.hpp"

// Matchers for GoogleTest's EXPECT_THAT. Samples are a tensor or any range of numbers. Each matcher rejects good
// samples with the chance `rate`.
//
//     EXPECT_THAT(my_draws, md::testing::Follows(md::Gamma(2.0, 1.0)));
//     EXPECT_THAT(md::Custom(my_family, {2.0}), md::testing::Conforms());
namespace mixden::testing {

/// The type of the matchers below, which programs need not name.
template <class Value>
class ReportMatcher {
 public:
  using is_gtest_matcher = void;

  ReportMatcher(const std::string& claim, double rate, std::function<Report(const Value&)> check)
      : check_(std::move(check)) {
    std::ostringstream text;
    text << claim << ", at a false-failure rate of " << rate;
    claim_ = text.str();
  }

  template <class T>
  bool MatchAndExplain(const T& value, std::ostream* out) const {
    const Report report = check_(as_value(value));
    if (out) *out << to_string(report);
    return report.passed();
  }

  void DescribeTo(std::ostream* out) const { *out << claim_; }
  void DescribeNegationTo(std::ostream* out) const { *out << "not: " << claim_; }

 private:
  template <class T>
  static Value as_value(const T& value) {
    constexpr bool is_table = std::same_as<Value, Rows>;
    if constexpr (!is_table && std::derived_from<T, Tensor>) {
      return value.values();
    } else if constexpr (!is_table && std::ranges::range<T>) {
      return Value(std::ranges::begin(value), std::ranges::end(value));
    } else {
      return value;
    }
  }

  std::string claim_;
  std::function<Report(const Value&)> check_;
};

using SampleMatcher = ReportMatcher<std::vector<double>>;

/// Tests samples against a concrete distribution of scalars, which may have point masses.
inline SampleMatcher Follows(const Distribution& distribution, double rate = default_false_failure_rate) {
  return {"follows " + to_string(distribution), rate,
          [=](const auto& samples) { return check_samples(samples, distribution, rate); }};
}

/// Tests samples against a continuous cdf.
inline SampleMatcher FollowsCdf(const Cdf& cdf, double rate = default_false_failure_rate) {
  return {"follows the cdf", rate, [=](const auto& samples) { return check_samples(samples, cdf, rate); }};
}

/// Tests samples against other samples.
inline SampleMatcher IsDistributedLike(const std::vector<double>& others, double rate = default_false_failure_rate) {
  return {"is distributed like the other samples", rate,
          [=](const auto& samples) { return check_samples(samples, others, rate); }};
}

/// Tests the counts in classes against the classes' probabilities.
inline SampleMatcher HasProportions(const std::vector<double>& probabilities,
                                    double rate = default_false_failure_rate) {
  return {"has the given proportions", rate,
          [=](const auto& counts) { return check_counts(counts, probabilities, rate); }};
}

/// Tests a table of vectors against another, with `check_vectors`.
inline ReportMatcher<Rows> IsJointlyDistributedLike(const Rows& others, double rate = default_false_failure_rate) {
  return {"is jointly distributed like the other samples", rate,
          [kept = Tensor::per_row(others), rate](const Rows& samples) { return check_vectors(samples, kept, rate); }};
}

/// Tests a table of observed values against a prediction for each row or for all, with `check_calibration`.
inline ReportMatcher<Rows> JointlyFollows(const Distribution& prediction, double rate = default_false_failure_rate) {
  return {"jointly follows " + to_string(prediction), rate,
          [=](const Rows& observed) { return check_calibration(observed, prediction, rate); }};
}

/// Tests a distribution with `check_conformance`.
inline ReportMatcher<Distribution> Conforms(const ConformanceOptions& options = {}) {
  return {"passes the conformance suite", options.false_failure_rate,
          [=](const Distribution& distribution) { return check_conformance(distribution, options); }};
}

}  // namespace mixden::testing
