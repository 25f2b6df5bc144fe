#include "evaluation/histogram.hpp"

#include <numbers>

#include "support/checks.hpp"
#include "support/models.hpp"

namespace mixden::test {
namespace {

using detail::Footing;
using detail::Histogram;
using detail::Sighting;

Sighting exact(double value) { return {value, value, 1}; }

std::vector<Sighting> draws_of(const Distribution& truth, std::size_t count, std::uint64_t seed) {
  Generator random{seed};
  std::vector<Sighting> sightings;
  for (const double value : truth.sample(random, count).values()) sightings.push_back(exact(value));
  return sightings;
}

Histogram learnt(const Distribution& model, const std::vector<Sighting>& sightings) {
  return Histogram::from_json(Histogram::learn(Footing::of({model, 0}, 1), sightings).value().to_json());
}

TEST(Histogram, ScoresNearlyAsTheTruthDoesOnItsFooting) {
  for (const Distribution& truth :
       std::vector<Distribution>{Normal(350'000.0, 10.0), LogNormal(0.0, 2.0), Uniform(0.0, 1.0), Poisson(0.1),
                                 NegativeBinomial(300.0, 2.0), Hurdle(Bernoulli::from_probs(0.9), Gamma(2.0, 0.001)),
                                 VonMises(3.0, 2.0), Categorical::from_probs({0.7, 0.2, 0.1})}) {
    SCOPED_TRACE(to_string(truth));
    const Histogram histogram = learnt(truth, draws_of(truth, 4000, 1));
    std::vector<double> y;
    double nll = 0;
    double crps = 0;
    for (const Sighting& each : draws_of(truth, 4000, 2)) {
      y.push_back(each.low);
      nll -= histogram.log_prob(each) / 4000;
      crps += histogram.crps(each.low) / 4000;
    }
    const TargetScores best = evaluate(truth, y, {.levels = {}}).targets[0];
    // Some 50 shares are learnt from 4000 rows, which costs 50 / 8000 nats; the bins' steps cost about as much again.
    EXPECT_NEAR(nll, best.nll + 0.01, 0.02);
    EXPECT_NEAR(crps / best.crps.value_or(crps), 1, 0.02);
  }
}

TEST(Histogram, ItsProbabilitiesAddUpToOne) {
  const Histogram counts = learnt(Poisson(1.0), draws_of(Poisson(30.0), 300, 1));
  double total = std::exp(counts.log_prob({1000, INFINITY, 1}));
  for (int k = 0; k < 1000; ++k) total += std::exp(counts.log_prob(exact(k)));
  EXPECT_NEAR(total, 1, 1e-12);
  EXPECT_EQ(counts.log_prob(exact(2.5)), -INFINITY);

  const Histogram angles = learnt(VonMises(0.0, 1.0), draws_of(VonMises(3.0, 2.0), 300, 1));
  total = 0;
  for (int k = 0; k < 20'000; ++k) total += std::exp(angles.log_prob(exact(k * std::numbers::pi / 10'000)));
  EXPECT_NEAR(total * std::numbers::pi / 10'000, 1, 1e-3);
}

TEST(Histogram, CensoredValuesCountAsLyingBeyondTheirBounds) {
  std::vector<Sighting> sightings = draws_of(Exponential(1.0), 4000, 1);
  Generator random{2};
  for (Sighting& each : sightings) {
    const double limit = std::min(1.5, 3 * random.uniform());
    if (each.low > limit) each = {limit, INFINITY, 1};
  }
  const Histogram histogram = learnt(Exponential(1.0), sightings);
  // Kaplan and Meier's estimate would have an error of under 0.01.
  for (const double x : {0.5, 1.0, 1.5})
    EXPECT_NEAR(std::exp(histogram.log_prob({x, INFINITY, 1})), std::exp(-x), 0.04);
}

TEST(Histogram, MakesNoSpikeOfATieAndItsRoundings) {
  std::vector<Sighting> sightings = draws_of(Uniform(0.0, 1000.0), 800, 1);
  for (int k = 0; k < 200; ++k) sightings.push_back(exact(200 + (k == 0 ? -1e-6 : k == 1 ? 1e-6 : 0)));
  // A fifth of the rows, over at least half of 1% of 200.
  EXPECT_LT(std::exp(learnt(Normal(0.0, 1.0), sightings).log_prob(exact(200))), 0.22);
}

TEST(Histogram, HoldsNoSingleValueAndSurvivesFewOrEqualOnes) {
  const Distribution model = Normal(0.0, 1.0);
  const std::vector<Sighting> sightings = draws_of(model, 50, 1);
  const std::string text = learnt(model, sightings).to_json().dump();
  for (const Sighting& each : sightings) EXPECT_EQ(text.find(detail::Json(each.low).dump()), std::string::npos);

  EXPECT_FALSE(Histogram::learn({}, std::vector(4, exact(1))));
  for (const Distribution& other : std::vector<Distribution>{model, Poisson(1.0), Exponential(1.0)}) {
    const Histogram constant = learnt(other, std::vector(5, exact(0)));
    EXPECT_TRUE(std::isfinite(constant.log_prob(exact(0)) + constant.log_prob(exact(7))));
  }
  detail::Json damaged = detail::Json::parse(text);
  damaged["shares"].erase(0);
  EXPECT_TRUE(throws<DataError>([&] { Histogram::from_json(damaged); }, {"baseline is damaged"}));
}

}  // namespace
}  // namespace mixden::test
