// A new head takes its target's units from its first fit.
#include <cmath>

#include "support/checks.hpp"
#include "support/files.hpp"
#include "support/models.hpp"

namespace mixden::test {
namespace {

using Values = std::vector<double>;

/// y = centre + unit · (x + noise / 2).
struct Line {
  Line(double centre, double unit) {
    Generator generator;
    for (int row = 0; row < 2000; ++row) {
      x.push_back(2 * generator.uniform() - 1);
      y.push_back(centre + unit * (x.back() + generator.normal() / 2));
    }
  }

  Distribution fitted(Model model) const {
    fit(model, x, y, {.epochs = 30});
    return model.predict(Values{0.5});
  }

  Values x;
  Values y;
};

Model network(const Head& head = heads::mixture(2, heads::normal()), std::uint64_t seed = 0) {
  return Sequential({Input(1), Dense(16, elu), DistributionLayer(head)}, {.seed = seed});
}

TEST(Units, AModelFitsATargetInAnyUnits) {
  for (const auto& [centre, unit] : {std::pair(350'000.0, 10'000.0), {-3e-9, 1e-10}}) {
    for (const Model& model : {network(), network().clone(), network(heads::student_t()),
                               Model(Ensemble({network(heads::normal(), 1), network(heads::normal(), 2)}))}) {
      const Distribution answer = Line(centre, unit).fitted(model);
      EXPECT_NEAR((answer.mean().item() - centre) / unit, 0.5, 0.1);
      EXPECT_NEAR(answer.stddev().item() / unit, 0.5, 0.1);
    }
  }
  EXPECT_NEAR(Line(5e6, 1e6).fitted(network(heads::hurdle(heads::gamma()))).mean().item(), 5.5e6, 3e5);
}

TEST(Units, ThePredictionKeepsItsKindAndIsInTheTargetsOwnUnits) {
  const Distribution answer = Line(350'000, 10'000).fitted(network(heads::normal()));
  EXPECT_EQ(answer.kind(), "normal");
  EXPECT_NEAR(answer.parameter("loc").item(), 355'000, 1000);
}

TEST(Units, TheyAreRestoredWithTheWeightsAndNeverSetAgain) {
  const Folder folder;
  const Line data(350'000, 10'000);
  const Model trained = network();
  const double mean = data.fitted(trained).mean().item();
  save_weights(folder / "weights.h5", trained);
  for (const bool partial : {false, true}) {
    Model model = network();
    restore(folder / "weights.h5", model, {.partial = partial});
    EXPECT_EQ(model.predict(Values{0.5}).mean().item(), mean);
    const Line other(0, 1);
    fit(model, other.x, other.y, {.epochs = 1, .optimizer = SGD(0.0)});
    EXPECT_EQ(model.predict(Values{0.5}).mean().item(), mean);
  }
}

TEST(Units, WeightsFromElsewhereKeepTheirMeaning) {
  const Folder folder;
  const Line data(350'000, 10'000);
  const auto with_head = [](const Layer& head) { return Sequential{Input(1), head}; };
  const Model plain = with_head(Dense(2, linear, {.name = "head"}));
  plain.parameter("head/kernel").assign({3, 0});
  save_weights(folder / "plain.h5", plain);

  Model model = with_head(DistributionLayer(heads::normal(), {.name = "head"}));
  data.fitted(model);
  save_weights(folder / "scaled.h5", model);
  restore(folder / "plain.h5", model);
  fit(model, data.x, data.y, {.epochs = 1, .optimizer = SGD(0.0)});
  EXPECT_EQ(model.predict(Values{0.5}).mean().item(), 1.5);
  Model other = plain;
  EXPECT_TRUE(throws<FileError>([&] { restore(folder / "scaled.h5", other); }, {"target_scale"}));
}

TEST(Units, OnlyRowsThatTrainSetThemAndOnlyForAnOutcome) {
  const auto started = [](const FitOptions& options, const Values& y) {
    Model model = Sequential{Input(1, float64), DistributionLayer(heads::normal(), {.name = "head"})};
    fit(model, Values(y.size()), y, options);
    return Values{model.parameter("head/.target_shift").item(), model.parameter("head/.target_scale").item()};
  };
  const Values weights{1, 0, 1, 1, 1};
  EXPECT_EQ(started({.epochs = 1,
                     .validation_split = 0.2,
                     .validate_on_tail = true,
                     .sample_weights = weights,
                     .loss = losses::with_missing_targets()},
                    {10, 500, NAN, 14, 900}),
            (Values{12, 2}));
  const Loss of_logarithms = [](const Outputs& y, const Tensor& target) {
    return -y.distribution().log_prob(log(target[0]));
  };
  EXPECT_EQ(started({.epochs = 1, .loss = of_logarithms}, {10, 500}), (Values{0, 1}));
}

TEST(Units, ATargetThatFloat32CannotResolveIsRefused) {
  EXPECT_TRUE(throws<DataError>([] { Line(1.7e9, 10).fitted(network()); }, {"float32", "Scaling::of(y)"}));
}

}  // namespace
}  // namespace mixden::test
