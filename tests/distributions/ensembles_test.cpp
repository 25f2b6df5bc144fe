// Queries of ensembles, hurdles and point masses: the mixtures that distributions/flat serves.
#include <algorithm>
#include <cmath>
#include <numbers>
#include <sstream>

#include "core/json.hpp"
#include "distributions/impl.hpp"
#include "mixden/combinators.hpp"
#include "mixden/operations.hpp"
#include "mixden/query.hpp"
#include "support/checks.hpp"
#include "support/files.hpp"

namespace mixden::test {
namespace {

using detail::Json;
using Values = std::vector<double>;

/// The distributions of make_ensemble_cases.py, each with SciPy's answers.
std::vector<Json> references() {
  std::istringstream lines(read_file(source_file("tests/data/ensembles.jsonl")));
  std::vector<Json> all;
  for (std::string line; std::getline(lines, line);) all.push_back(Json::parse(line));
  EXPECT_GT(all.size(), 20);
  return all;
}

Distribution read(const Json& reference) { return distribution_from_json(reference["distribution"].dump()); }
Categorical equal_weights(int count) { return Categorical::from_logits(broadcast_to(Tensor(0.0), {count})); }

TEST(Ensembles, GiveTheAnswersOfScipyAlsoAfterARoundTripThroughJson) {
  for (int line = 1; const Json& reference : references()) {
    for (const Json& form : {reference["distribution"], Json::parse(to_json(read(reference))[0])}) {
      for (const Json& tried : reference["cases"]) {
        Json request = tried;
        request["distribution"] = form;
        const double expected = tried["expect"];
        // The reference's integrals have fewer digits than its tails.
        const bool is_integral =
            tried["query"] != "quantile" && tried["query"] != "cdf" && tried["query"] != "survival";
        EXPECT_NEAR(Json::parse(answer_query(request.dump()))["value"].get<double>(), expected,
                    (is_integral ? 1e-9 : 1e-11) * std::abs(expected))
            << "line " << line << ": " << tried;
      }
    }
    ++line;
  }
}

TEST(Ensembles, DrawsFollowTheCdfOfScipy) {
  constexpr std::size_t count = 20'000;
  Generator generator;
  for (int line = 1; const Json& reference : references()) {
    const Values draws = read(reference).sample(generator, count).values();
    for (const Json& tried : reference["cases"]) {
      if (tried["query"] != "cdf") continue;
      const double at = tried["at"];
      const double expected = std::min(tried["expect"].get<double>(), 1.0);
      const auto below = static_cast<double>(std::ranges::count_if(draws, [=](double x) { return x <= at; }));
      EXPECT_NEAR(below, expected * count, 5 * std::sqrt(count * expected * (1 - expected)) + 1)
          << "line " << line << ": " << tried;
    }
    ++line;
  }
}

TEST(Ensembles, ALevelThatAJumpReachesExactlyHasTheJumpAsItsQuantile) {
  const Mixture capped(Categorical::from_probs({0.93, 0.06, 0.01}),
                       {Deterministic(0.0), LogNormal(0.0, 1.0), Deterministic(500001.0)});
  EXPECT_TRUE(
      all_near(capped.quantile({0, 0.5, 0.93, 0.96, 0.995, 1}).values(), {0, 0, 0, 1, 500001, INFINITY}, 1e-12));
  // The cdf of these geometric counts is 1 − 2⁻ᵏ⁻¹.
  const MixtureSameFamily counts(equal_weights(3), NegativeBinomial({1, 1, 1}, 1.0));
  EXPECT_EQ(counts.quantile({0.5, 0.5 + 1e-12, 0.75, 1 - 0x1p-40}).values(), (Values{0, 1, 1, 39}));
}

TEST(Ensembles, QuantilesOfManyRowsWithPointMassesInvertTheCdf) {
  constexpr int rows = 203;
  Generator generator{4};
  const auto random = [&](int width) {
    Values values(rows * width);
    for (double& value : values) value = generator.normal();
    return Tensor::per_row(Rows(values, width));
  };
  const Categorical weights = Categorical::from_logits(random(3));
  for (const Distribution& body :
       std::vector<Distribution>{Normal(2.0 * random(3), exp(random(3))), LogNormal(random(3), exp(0.5 * random(3)))}) {
    // Points that repeat, lie below a log-normal, and differ from row to row.
    const Mixture mixture(Categorical::from_logits(random(5) + Tensor{0, 0, 0, 0, 2}),
                          {Deterministic(1.5), Deterministic(-1.0), Deterministic(1.5),
                           Deterministic(floor(random(1)[0])), MixtureSameFamily(weights, body)});
    for (const double level : {1e-9, 0.05, 0.3, 0.5, 0.6, 0.95, 1 - 1e-9}) {
      const Tensor x = mixture.quantile(level);
      const Tensor nudge = 1e-9 * (abs(x) + 1e-20);
      const auto tails = [&](const Tensor& at) {
        return (level > 0.5 ? -mixture.survival(at) : mixture.cdf(at)).values();
      };
      const double wanted = level > 0.5 ? level - 1 : level;
      EXPECT_LE(std::ranges::max(tails(x - nudge)), wanted) << level;
      EXPECT_GE(std::ranges::min(tails(x + nudge)), wanted) << level;
    }
  }
}

TEST(Ensembles, TailsHoldWhereProbabilitiesUnderflow) {
  const MixtureSameFamily waits(equal_weights(2), Gamma(1.0, {1, 2}));
  EXPECT_NEAR(waits.log_survival(2000.0).item(), -2000 - std::numbers::ln2, 1e-9);
  EXPECT_NEAR(waits.quantile(3e-290).item() / 2e-290, 1, 1e-12);
  EXPECT_NEAR(Hurdle(Bernoulli::from_probs(0.5), NegativeBinomial(1.0, 1.0)).log_survival(1999.0).item(),
              -2000 * std::numbers::ln2, 1e-9);
}

TEST(Ensembles, ExtremeShapesAgreeWithTheirOwnFamily) {
  const Tensor levels{1e-6, 0.2123, 0.7123, 1 - 1e-6};
  for (const Distribution& one : std::vector<Distribution>{
           Gamma(0.03, 2.0), Gamma(1e9, 1e7), LogNormal(3.0, 8.0), LogNormal(3.0, 1e-4), NegativeBinomial(50.0, 0.003),
           NegativeBinomial(1e-7, 2.0), NegativeBinomial(1e9, 3.0), NegativeBinomial(900.0, 1e9)}) {
    const Mixture copies(equal_weights(3), {one, one, one});
    const Tensor at = one.quantile(levels);
    for (int k = 0; k < 4; ++k) {
      const double expected = at.at(0, k);
      EXPECT_NEAR(copies.quantile(levels).at(0, k), expected, 1e-10 * expected) << to_json(one)[0];
    }
    EXPECT_TRUE(all_near(copies.log_survival(at).values(), one.log_survival(at).values(), 1e-9)) << to_json(one)[0];
    EXPECT_TRUE(all_near(copies.expected_shortfall(levels).values(), one.expected_shortfall(levels).values(), 1e-8))
        << to_json(one)[0];
  }
}

TEST(Ensembles, AComponentOfWeightZeroPlaysNoPart) {
  const Mixture mixture(Categorical::from_probs({0, 1, 0}), {Deterministic(-5.0), Gamma(1.0, 1.0), Gamma(0.1, 1e-300)});
  EXPECT_TRUE(all_near({mixture.quantile(0.5).item(), mixture.crps(0.0).item()}, {std::numbers::ln2, 0.5}, 1e-13));
}

TEST(Ensembles, ManyComponentsKeepEveryPeakOnAGridThatDoesNotGrow) {
  // A thousand nearly equal components, and a narrow one among them.
  Values locs(1001);
  Values scales(locs.size(), 1);
  for (std::size_t k = 0; k < 1000; ++k) locs[k] = 1e-10 * static_cast<double>(k);
  locs.back() = 1.3;
  scales.back() = 1e-5;
  const MixtureSameFamily many(equal_weights(1001),
                               Normal(Tensor::shared({1001}, locs), Tensor::shared({1001}, scales)));
  EXPECT_TRUE(all_near(many.modes(3).locations.values(), {1.3, 0, NAN}, 1e-6));
  const detail::PackedLaw packed = many.impl().law();
  EXPECT_LT(knots_of(*packed.law, packed.parameters.values().data(), detail::Spacing::fine).size(), 200);
}

TEST(Ensembles, CopiesHaveTheEntropyRegionModeAndCrpsOfOne) {
  const Tensor ones = broadcast_to(Tensor(1.0), {200});
  const MixtureSameFamily amounts(equal_weights(200), LogNormal(ones, 0.5));
  EXPECT_NEAR(amounts.entropy().item(), 1.5 + std::log(0.5 * std::sqrt(2 * std::numbers::pi)), 1e-9);
  EXPECT_NEAR(amounts.modes().locations.item(), std::exp(0.75), 1e-6);
  EXPECT_NEAR(amounts.crps(0.0).item(), std::exp(1.125) * std::erfc(0.25), 1e-11);
  const MixtureSameFamily waits(equal_weights(200), Gamma(ones, 1.0));
  const Interval region = waits.highest_density_region(0.9)[0].at(0);
  EXPECT_TRUE(all_near({region.low, region.high, waits.entropy().item()}, {0, std::log(10), 1}, 1e-9));
  const MixtureSameFamily counts(equal_weights(2), NegativeBinomial({2.75, 3000.6}, {10, 1e4}));
  EXPECT_EQ(counts.modes(2).locations.values(), (Values{2, 3000}));
}

}  // namespace
}  // namespace mixden::test
