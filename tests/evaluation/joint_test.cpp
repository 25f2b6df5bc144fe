#include <cmath>

#include "evaluation/report/page.hpp"
#include "mixden/combinators.hpp"
#include "mixden/operations.hpp"
#include "support/checks.hpp"

namespace mixden {
namespace {

using test::contains;

Tensor standard_pairs(std::size_t rows) {
  Generator generator;
  return MultivariateNormalDiag({0, 0}, {1, 1}).sample(generator, rows);
}

TEST(JointScores, CoverageIsThatOfTheSmallestRegions) {
  const Tensor y = standard_pairs(4000);
  for (const double scale : {1.0, 0.7}) {
    const JointScores scores =
        evaluate(MultivariateNormalDiag({0, 0}, {scale, scale}), y, {.levels = {0.5, 0.9}}).joint.value();
    EXPECT_EQ(scores.rows, 4000);
    // The region is a disc, and the squared radius of a standard pair is exponential. The error is at most 0.008.
    for (const auto& [level, coverage] : scores.regions)
      EXPECT_NEAR(coverage, 1 - std::pow(1 - level, scale * scale), 0.03);
    EXPECT_EQ(scores.ranks.p_value > 1e-4, scale == 1);
  }
}

TEST(JointScores, LeaveOutIncompleteRowsAndAreAbsentForOneTarget) {
  const Evaluation scores =
      evaluate(MultivariateNormalDiag({0, 0}, {1, 1}), Rows(std::vector<double>{0, 0, NAN, 1, 9, 9}, 2));
  EXPECT_EQ(scores.joint.value().rows, 2);
  EXPECT_EQ(scores.joint->regions[0].coverage, 0.5);
  EXPECT_TRUE(contains(to_string(scores), {"All targets together", "region"}));
  EXPECT_TRUE(contains(to_json(scores), {"\"joint\"", "\"regions\"", "\"ranks\""}));
  EXPECT_FALSE(evaluate(Normal(0.0, 1.0), std::vector{0.5}).joint);
}

TEST(JointScores, TheReportPlotsPairsAlsoWhereMarginalsComeFromDraws) {
  const JointSequential joint({Normal(0.0, 1.0), [](const auto& earlier) { return Normal(0.1 * earlier[0], 1.0); }});
  const Tensor y = standard_pairs(50);
  detail::Findings findings({});
  findings.add(Table({{"x", std::vector<double>(50)}}, {.positions = std::vector<std::size_t>(50, 7)}), joint, y,
               std::vector<double>(y.rows(), 1));
  const std::string page =
      detail::report_page({.title = "", .summary = "", .drivers = {"", ""}}, evaluate(joint, y), findings);
  EXPECT_TRUE(contains(page, {"All targets together", "Ranks of the density", "Pairs of targets", "1024 draws"}));
  const auto examples = findings.pairs().examples({"a", "b"});
  ASSERT_EQ(examples.size(), 3);
  EXPECT_EQ(examples[0].pairs.size(), 1);
}

}  // namespace
}  // namespace mixden
