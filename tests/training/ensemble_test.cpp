#include <cmath>
#include <numbers>

#include "support/checks.hpp"
#include "support/files.hpp"
#include "support/models.hpp"

namespace mixden::test {
namespace {

Model network(std::uint64_t seed, double dropout = 0) {
  return Sequential({Input(1), Dense(8, elu, {.kernel_penalty = {.l2 = 1e-3}}), Dropout(dropout),
                     DistributionLayer(heads::mixture(2, heads::normal()))},
                    {.seed = seed});
}

/// N(slope · x, scale).
Model line(double slope, double scale) {
  return Sequential{Input(1, float64), DistributionLayer([=](const Tensor& x) { return Normal(slope * x[0], scale); })};
}

TEST(Ensemble, PredictsTheEqualMixtureOfItsMembers) {
  const Ensemble ensemble({line(1, 1), line(-1, 2)});
  const std::vector<double> x{3};
  const double density = (std::exp(-2.0) + std::exp(-2.0) / 2) / 2 / std::sqrt(2 * std::numbers::pi);
  EXPECT_NEAR(ensemble.predict(x).log_prob(1.0).item(), std::log(density), 1e-14);
}

TEST(Ensemble, SplitsItsUncertainty) {
  const Ensemble ensemble({line(1, 1), line(-1, 2)});
  const std::vector<double> x{0, 3, 100};
  const Uncertainty variance = ensemble.variance(x);
  EXPECT_TRUE(all_near(variance.noise.values(), {2.5, 2.5, 2.5}, 1e-14));
  EXPECT_TRUE(all_near(variance.disagreement.values(), {0, 9, 1e4}, 1e-14));
  EXPECT_TRUE(
      all_near((variance.noise + variance.disagreement).values(), ensemble.predict(x).variance().values(), 1e-14));

  // Members that do not overlap differ by one bit.
  const Uncertainty entropy = ensemble.entropy(x);
  EXPECT_NEAR(entropy.noise.at(2), std::log(2 * std::numbers::pi * std::numbers::e * 2) / 2, 1e-12);
  EXPECT_NEAR(entropy.disagreement.at(2), std::numbers::ln2, 1e-8);
}

TEST(Ensemble, TrainsEachMemberAsItWouldTrainAlone) {
  const Forked data(200);
  const FitOptions options{.epochs = 3, .validation_split = 0.2, .optimizer = Adam(0.01)};
  Ensemble ensemble({network(1), network(2), network(3)});
  const History history = fit(ensemble, data.x, data.y, options);
  double mean_loss = 0;
  for (std::uint64_t k = 0; k < 3; ++k) {
    Model alone = network(k + 1);
    mean_loss += fit(alone, data.x, data.y, options)["loss"].back() / 3;
    EXPECT_EQ(weights_of(ensemble.members()[k]), weights_of(alone));
  }
  EXPECT_NEAR(history["loss"].back(), mean_loss, 1e-6);
}

TEST(Ensemble, ValidatesTheMixture) {
  const Forked data(100);
  const auto plain = [](std::uint64_t seed) {
    return Sequential({Input(1), DistributionLayer(heads::normal())}, {.seed = seed});
  };
  Ensemble ensemble({plain(1), plain(2)});
  const History history = fit(ensemble, data.x, data.y, {.epochs = 1, .validation = RowBlock{data.x, data.y}});
  double total = 0;
  for (const double value : ensemble.log_prob(data.x, data.y).values()) total -= value;
  EXPECT_NEAR(history["val_loss"][0], total / 100, 1e-5);
}

TEST(Ensemble, GivesEachMemberItsOwnNoise) {
  const Forked data(64);
  Ensemble ensemble({network(1, 0.5), network(1, 0.5)});
  fit(ensemble, data.x, data.y, {.epochs = 1});
  EXPECT_NE(weights_of(ensemble.members()[0]), weights_of(ensemble.members()[1]));
}

TEST(Ensemble, ResumesFromOneFileToTheSameBitsOnOtherThreads) {
  const Forked data(200);
  const auto build = [] { return Ensemble({network(1, 0.1), network(2, 0.1), network(3, 0.1)}); };
  const auto options = [](std::int64_t stop, int threads) {
    return FitOptions{.epochs = 4, .callbacks = {StopAt(stop)}, .resume = true, .execution = {.threads = threads}};
  };
  Ensemble whole = build();
  fit(whole, data.x, data.y, options(-1, 1));

  const Folder folder;
  Ensemble first = build();
  fit(first, data.x, data.y, options(10, 2));
  save(folder / "half.h5", first);
  Model second = load(folder / "half.h5");
  fit(second, data.x, data.y, options(-1, 7));
  EXPECT_EQ(weights_of(second), weights_of(whole));
  EXPECT_EQ(Ensemble::from(second).variance(data.x).disagreement.values(),
            whole.variance(data.x).disagreement.values());
}

TEST(Ensemble, LeavesAFrozenMemberAlone) {
  const Forked data(64);
  Ensemble ensemble({network(1), network(2)});
  ensemble.members()[0].freeze();
  fit(ensemble, data.x, data.y, {.epochs = 1});
  EXPECT_EQ(weights_of(ensemble.members()[0]), weights_of(network(1)));
  EXPECT_NE(weights_of(ensemble.members()[1]), weights_of(network(2)));
}

TEST(Ensemble, NamesAMemberThatDoesNotFit) {
  const Model one = network(1);
  EXPECT_TRUE(throws([] { Ensemble(std::vector<Model>{}); }, {"at least one member"}));
  EXPECT_TRUE(throws([&] { Ensemble({one, one}); }, {"member 1", "shares"}));
  EXPECT_TRUE(throws([&] { Ensemble({one, Sequential{Input(1), Dense(2)}}); }, {"member 1", "one distribution"}));
  EXPECT_TRUE(throws([&] { Ensemble({one, Sequential{Input(2), DistributionLayer(heads::normal())}}); },
                     {"member 1", "shape"}));
  EXPECT_TRUE(throws([&] { Ensemble::from(one); }, {"not an ensemble"}));
}

}  // namespace
}  // namespace mixden::test
