// A GoogleTest suite for a distribution that the library does not have, Rayleigh's, and for a sampler of it.
// Link it to mixden::testing, GTest::gmock and GTest::gtest_main.
#include <gmock/gmock.h>

#include <cmath>
#include <mixden/mixden.hpp>
#include <mixden/testing/matchers.hpp>
#include <numbers>
#include <random>

namespace md = mixden;
using md::testing::Conforms;
using md::testing::Follows;
using md::testing::FollowsCdf;
using testing::Not;

const md::CustomFamily rayleigh{
    .name = "rayleigh",
    .log_prob = [](const md::Tensor& y, const auto& p) { return log(y / square(p[0])) - 0.5 * square(y / p[0]); },
    .cdf = [](const md::Tensor& y, const auto& p) { return -expm1(-0.5 * square(y / p[0])); },
    .support = {0, INFINITY}};

/// A draw is the length of a vector of two normals.
auto sampler(double scale) {
  return [scale](md::Generator& generator, std::size_t count) {
    std::normal_distribution<double> normal(0, scale);
    std::vector<double> draws(count);
    for (double& draw : draws) draw = std::hypot(normal(generator), normal(generator));
    return draws;
  };
}

TEST(Rayleigh, HasTheKnownMeanMedianAndMode) {
  const md::Custom distribution(rayleigh, {2.0});
  EXPECT_NEAR(distribution.mean().item(), 2 * std::sqrt(std::numbers::pi / 2), 1e-6);
  EXPECT_NEAR(distribution.quantile(0.5).item(), 2 * std::sqrt(2 * std::numbers::ln2), 1e-6);
  EXPECT_NEAR(distribution.modes().locations.item(), 2, 1e-4);
}

TEST(Rayleigh, ConformsWithItsSampler) { EXPECT_THAT(md::Custom(rayleigh, {2.0}), Conforms({.sampler = sampler(2)})); }

TEST(Rayleigh, TheLibrarysDrawsFollowTheTextbooksCdf) {
  md::Generator generator{1};
  EXPECT_THAT(md::Custom(rayleigh, {2.0}).sample(generator, 5000),
              FollowsCdf([](double y) { return 1 - std::exp(-y * y / 8); }));
}

TEST(Rayleigh, AWrongSamplerIsCaught) {
  md::Generator generator{2};
  EXPECT_THAT(sampler(2.2)(generator, 10'000), Not(Follows(md::Custom(rayleigh, {2.0}))));
}

TEST(Rayleigh, WithoutACdfTheSamplerIsComparedWithTheDensity) {
  md::CustomFamily density_only = rayleigh;
  density_only.cdf = nullptr;
  const md::Custom distribution(density_only, {2.0});
  EXPECT_THAT(distribution, Conforms({.draws = 10'000, .sampler = sampler(2)}));
  EXPECT_THAT(distribution, Not(Conforms({.draws = 10'000, .sampler = sampler(2.2)})));
}

TEST(Rayleigh, TrainsAsAHead) {
  md::Generator generator{3};
  std::vector<double> x(4000), y(4000);
  for (std::size_t row = 0; row < x.size(); ++row) {
    x[row] = generator.uniform();
    y[row] = sampler(100 + 100 * x[row])(generator, 1)[0];
  }
  const md::Head head{.width = 1,
                      .build = [](const md::Tensor& raw) { return md::Custom(rayleigh, {softplus(select(raw, 0))}); },
                      .scaling = md::TargetScaling::scale};
  md::Sequential model{md::Input(1), md::Dense(8, md::elu), md::DistributionLayer(head, md::Scaling::of(y))};
  md::fit(model, x, y, {.epochs = 20});
  EXPECT_NEAR(model.predict(std::vector{0.5}).mean().item(), 150 * std::sqrt(std::numbers::pi / 2), 10);
}
