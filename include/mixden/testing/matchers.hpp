#pragma once

#include <functional>
#include <ostream>
#include <sstream>
#include <string>
#include <utility>
#include <vector>

#include "mixden/testing/checks.hpp"

// For GoogleTest's EXPECT_THAT. Each fails on good samples with the chance `rate`.
//
//     EXPECT_THAT(my_draws, md::testing::Follows(md::Gamma(2.0, 1.0)));
//     EXPECT_THAT(md::Custom(my_family, {2.0}), md::testing::Conforms());
namespace mixden::testing {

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

  bool MatchAndExplain(const Value& value, std::ostream* out) const {
    const Report report = check_(value);
    if (out) *out << to_string(report);
    return report.passed();
  }

  void DescribeTo(std::ostream* out) const { *out << claim_; }
  void DescribeNegationTo(std::ostream* out) const { *out << "not: " << claim_; }

 private:
  std::string claim_;
  std::function<Report(const Value&)> check_;
};

using SampleMatcher = ReportMatcher<std::vector<double>>;

inline SampleMatcher Follows(const Distribution& distribution, double rate = default_false_failure_rate) {
  return {"follows " + to_string(distribution), rate,
          [=](const auto& samples) { return check_samples(samples, distribution, rate); }};
}

inline SampleMatcher FollowsCdf(const Cdf& cdf, double rate = default_false_failure_rate) {
  return {"follows the cdf", rate, [=](const auto& samples) { return check_samples(samples, cdf, rate); }};
}

inline SampleMatcher IsDistributedLike(const std::vector<double>& others, double rate = default_false_failure_rate) {
  return {"is distributed like the other samples", rate,
          [=](const auto& samples) { return check_samples(samples, others, rate); }};
}

/// For the counts in each class.
inline SampleMatcher HasProportions(const std::vector<double>& probabilities,
                                    double rate = default_false_failure_rate) {
  return {"has the given proportions", rate,
          [=](const auto& counts) { return check_counts(counts, probabilities, rate); }};
}

inline ReportMatcher<Distribution> Conforms(const ConformanceOptions& options = {}) {
  return {"passes the conformance suite", options.false_failure_rate,
          [=](const Distribution& distribution) { return check_conformance(distribution, options); }};
}

}  // namespace mixden::testing

namespace mixden {

/// How GoogleTest shows a distribution.
inline void PrintTo(const Distribution& distribution, std::ostream* out) { *out << to_string(distribution); }

}  // namespace mixden
