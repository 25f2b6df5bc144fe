#include <fmt/core.h>

#include <cmath>
#include <numeric>

#include "core/json.hpp"
#include "mixden/mixden.hpp"
#include "support/checks.hpp"
#include "support/process.hpp"

namespace mixden {
namespace {

using test::all_near;
using test::contains;
using test::throws;
using Values = std::vector<double>;

double mean_of(const Tensor& x) {
  const Values values = x.values();
  return std::accumulate(values.begin(), values.end(), 0.0) / static_cast<double>(values.size());
}

/// The one distribution of a head that fits all rows best.
Distribution fit_head(const Head& head, const Tensor& y, const Loss& loss) {
  Sequential model{Input(1), DistributionLayer(head)};
  const Values zeros(y.rows());
  for (const double rate : {0.05, 0.003}) {
    fit(model, zeros, y, {.epochs = 25, .batch_size = 500, .loss = loss, .optimizer = Adam({.learning_rate = rate})});
  }
  return model.predict(Values{0});
}

// The tolerances in these three are about five standard errors.
TEST(IncompleteTargets, MissingCoordinatesAreMarginalisedOut) {
  Generator generator;
  const Tensor whole =
      MultivariateNormalTriL({1, -1}, Tensor::shared({2, 2}, {1, 0, 0.8, 0.6})).sample(generator, 10000);
  // The second is mostly missing where the first is large, so the complete rows alone would put its mean at −1.5.
  const Tensor lost = (whole[0] > 1.0) * Bernoulli::from_probs(0.9).sample(generator, 10000);
  const Tensor y = stack({whole[0], where(lost, NAN, whole[1])});
  const Distribution found = fit_head(heads::multivariate_normal(2), y, losses::with_missing_targets());
  EXPECT_TRUE(all_near(found.mean().values(), {1, -1}, 0.07));
  EXPECT_TRUE(all_near(found.covariance().values(), {1, 0.8, 0.8, 1}, 0.1));
  EXPECT_TRUE(throws<DataError>([&] { fit_head(heads::multivariate_normal(2), y, {}); }, {"NaN", "column 1"}));
}

TEST(IncompleteTargets, CensoredValuesCountWithTheirProbability) {
  Generator generator;
  const std::vector<std::pair<Distribution, Head>> cases{{Normal(2.0, 1.0), heads::normal()},
                                                         {Gamma(4.0, 2.0), heads::gamma()}};
  for (const auto& [truth, head] : cases) {
    // Below 1 and above 2.5 only that is known, and between 1.5 and 2 only the interval.
    const Tensor y = truth.sample(generator, 6000);
    const Tensor between = (y > 1.5) * (y < 2.0);
    const Tensor low = where(y < 1.0, -INFINITY, where(between, 1.5, minimum(y, 2.5)));
    const Tensor high = where(y > 2.5, INFINITY, where(between, 2.0, maximum(y, 1.0)));
    const Distribution found = fit_head(head, stack({low, high}), losses::with_censored_targets());
    EXPECT_NEAR(found.mean().item(), 2, 0.075) << truth.kind();
    EXPECT_NEAR(found.stddev().item(), 1, 0.08) << truth.kind();
  }
}

TEST(Crps, TrainsANormalMixture) {
  Generator generator;
  const Tensor y =
      MixtureSameFamily(Categorical::from_probs({0.3, 0.7}), Normal({-2, 1}, {0.5, 0.8})).sample(generator, 10000);
  const Distribution found = fit_head(heads::mixture(2, heads::normal()), y, losses::crps());
  EXPECT_TRUE(all_near(softmax(found.parts()[0].parameter("logits")).values(), {0.3, 0.7}, 0.03));
  EXPECT_TRUE(all_near(found.parts()[1].parameter("loc").values(), {-2, 1}, 0.05));
  EXPECT_TRUE(all_near(found.parts()[1].parameter("scale").values(), {0.5, 0.8}, 0.06));
}

TEST(UsersFamilies, TrainInAMixtureAndLoadInAProgramWithoutThem) {
  const CustomFamily rayleigh{
      .name = "rayleigh",
      .log_prob = [](const Tensor& y, const auto& p) { return log(y / square(p[0])) - 0.5 * square(y / p[0]); },
      .support = {0, INFINITY}};
  const Head head{1, [&](const Tensor& raw) { return Custom(rayleigh, {exp(select(raw, 0))}); },
                  [](double at) { return Values{at}; }};
  Generator generator;
  const Tensor y = MixtureSameFamily(Categorical::from_probs({0.5, 0.5}), Weibull(2.0, std::sqrt(2) * Tensor{0.5, 4}))
                       .sample(generator, 10000);
  const Distribution found = fit_head(heads::mixture(2, head), y, {});
  EXPECT_TRUE(all_near(found.parts()[1].parameter("0").values(), {0.5, 4}, 0.04));

  const test::Folder folder;
  const Sequential model{Input(1), DistributionLayer(heads::mixture(2, head))};
  save(folder / "model.h5", model);
  EXPECT_EQ(load(folder / "model.h5").log_prob(y, y).values(), model.log_prob(y, y).values());
  EXPECT_TRUE(contains(test::run_mixden({"inspect", folder / "model.h5"}).out, {"custom"}));
}

TEST(UsersFamilies, KeepAStoppedGradientThroughASave) {
  const CustomFamily family{.name = "weighted",
                            .log_prob = [](const Tensor& y, const auto& p) { return stop_gradient(p[0]) * p[0] * y; }};
  const Parameter p(3.0);
  const Tensor x = Input(1);
  const test::Folder folder;
  save(folder / "model.h5", Model(x, Custom(family, {p + x[0]}), {.parameters = {{"p", p}}}));
  const Model model = load(folder / "model.h5");
  Objective objective(model, model.inputs(), model.outputs().distribution().log_prob(2.0));
  // With the first factor held at 3, the slope of 3 · p · 2 is 6.
  EXPECT_EQ(objective(Values{0})["p"].item(), 6);
}

Table table_of(const Tensor& x, const Tensor& y) {
  std::vector<Table::Column> columns{{"x", x.values()}, {"n", floor(20.0 + 10.0 * x).values()}};
  for (int k = 0; k < y.size(); ++k) columns.push_back({fmt::format("y{}", k), flatten(y)[k].values()});
  return Table(columns);
}

TEST(Estimator, LearnsEveryFamilyInItsOwnUnits) {
  Generator generator;
  const Tensor x = Uniform(0.0, 1.0).sample(generator, 2000);
  const Tensor size = 500.0 * exp(x);
  const Tensor centre = stack({1e6 + 300.0 * x, -x});
  const Tensor factor = Tensor::shared({2, 2}, {100, 0, 0.4, 0.3});
  const Bernoulli zero = Bernoulli::from_logits(2.0 * x - 1.0);
  const std::vector<std::pair<std::string, Distribution>> truths{
      {"logistic", Logistic(size, 100.0)},
      {"laplace", Laplace(size, 100.0)},
      {"gumbel", Gumbel(size, 100.0)},
      {"student_t", StudentT(3.0, size, 100.0)},
      {"log_normal", LogNormal(log(size), 0.3)},
      {"gamma", Gamma(9.0, 9.0 / size)},
      {"exponential", Exponential(1.0 / square(size))},
      {"weibull", Weibull(3.0, size)},
      {"beta", Beta(1.0 + 9.0 * x, 3.0)},
      {"von_mises", VonMises(2.0 + 2.0 * x, 8.0)},
      {"poisson", Poisson(0.1 * size)},
      {"negative_binomial", NegativeBinomial(size, 10.0)},
      {"binomial", Binomial::from_logits(floor(20.0 + 10.0 * x), 2.0 * x)},
      {"bernoulli", Bernoulli::from_logits(6.0 * x - 3.0)},
      {"categorical", Categorical::from_logits(stack({4.0 * x, 2.0, 4.0 - 4.0 * x}))},
      {"zero_inflated_gamma", ZeroInflated(zero, Gamma(9.0, 9.0 / size))},
      {"hurdle_poisson", Hurdle(zero, Poisson(1.0 + 4.0 * x))},
      {"dirichlet", Dirichlet(stack({2.0 + 9.0 * x, 3.0, 5.0}))},
      {"multivariate_normal", MultivariateNormalTriL(centre, factor)},
      {"multivariate_normal_low_rank", MultivariateNormalTriL(centre, factor)},
      {"multivariate_normal_diag", MultivariateNormalDiag(centre, {100, 0.3})},
      {"multivariate_student_t", MultivariateStudentT(4.0, centre, factor)},
      {"gamma", Independent(Gamma(9.0, stack({9.0 / size, size})))}};
  const test::Folder folder;
  for (const auto& [family, truth] : truths) {
    SCOPED_TRACE(family);
    EstimatorOptions options{
        .family = family, .trials = family == "binomial" ? "n" : "", .components = 2, .hidden = {16}, .epochs = 40};
    for (int k = 0; k < size_of(truth.event_shape()); ++k) options.targets.push_back(fmt::format("y{}", k));
    Estimator estimator(options);
    estimator.fit(table_of(x, truth.sample(generator)));
    estimator.save(folder / "model.h5");
    const Estimator loaded = Estimator::load(folder / "model.h5");
    const Tensor fresh = truth.sample(generator);
    EXPECT_NEAR(loaded.score(table_of(x, fresh)), mean_of(truth.log_prob(fresh)), 0.04);

    const Tensor first = Tensor::per_row(Rows(x).subrows(0, 1), {});
    const Tensor y = Tensor::per_row(Rows(fresh).subrows(0, 1), truth.event_shape());
    const Distribution prediction = loaded.predict(table_of(first, y));
    const std::string form = to_json(prediction)[0];
    EXPECT_EQ(form.find("affine"), std::string::npos) << form;
    const Distribution read = distribution_from_json(form);
    EXPECT_TRUE(all_near(read.log_prob(y).values(), prediction.log_prob(y).values(), 1e-4));
    EXPECT_TRUE(all_near(read.stddev().values(), prediction.stddev().values(), 1e-4));
    EXPECT_TRUE(all_near(read.quantile(0.9).values(), prediction.quantile(0.9).values(), 1e-4));
    EXPECT_TRUE(all_near(read.crps(y).values(), prediction.crps(y).values(), 1e-4));
    if (family != "dirichlet") {
      EXPECT_TRUE(all_near(prediction.log_prob(prediction.modes().locations).values(),
                           prediction.modes().log_prob.values(), 1e-4));
    }
  }
}

TEST(Estimator, NamesATargetThatTheFamilyCannotHave) {
  const Table table({{"x", {1, 2, 3}}, {"y", {2, 0, 4}}});
  const auto fitting = [&](const std::string& family, const std::string& trials = "") {
    Estimator({.targets = {"y"}, .family = family, .trials = trials}).fit(table);
  };
  EXPECT_TRUE(throws<DataError>([&] { fitting("gamma"); }, {"\"y\" is 0", "positive", "hurdle_gamma"}));
  EXPECT_TRUE(throws<DataError>([&] { fitting("binomial", "3"); }, {"\"y\" is 4", "3 trials"}));
  EXPECT_TRUE(throws<DataError>([&] { fitting("binomial", "x"); }, {"\"y\" is 2", "1 trials"}));
  EXPECT_TRUE(throws<ArgumentError>([&] { fitting("binomial"); }, {"needs trials"}));
  EXPECT_TRUE(throws<ArgumentError>([&] { fitting("hurdle_normal"); }, {"not a known family", "weibull"}));
  EXPECT_TRUE(throws<ArgumentError>([&] { fitting("hurdle_tweedie"); }, {"own mass at 0"}));
}

TEST(PredictCommand, WritesModesAndAFormThatQueryReads) {
  Generator generator;
  std::string text = "x,y\n";
  for (int i = 0; i < 1000; ++i)
    text += fmt::format("{},{}\n", generator.uniform(), (i % 4 == 0 ? 200 : 100) + 5 * generator.normal());
  const test::Folder folder;
  const std::string model = folder / "model.h5";
  ASSERT_EQ(test::run_mixden({"fit", folder.write("data.csv", text), "--target", "y", "--output", model, "--family",
                              "gamma", "--components", "2", "--epochs", "60"})
                .status,
            0);

  const std::string row = "x,y\n0.5,103\n";
  const std::string csv = test::run_mixden({"predict", model, "-", "--quantiles", "0.5", "--modes", "3"}, row).out;
  EXPECT_TRUE(csv.starts_with("y_mean,y_stddev,y_q0.5,y_mode1,y_mode2,y_mode3\n") && csv.ends_with(",\n")) << csv;
  const auto json =
      detail::Json::parse(test::run_mixden({"predict", model, "-", "--json", "--modes", "3", "--log-prob"}, row).out);
  EXPECT_TRUE(all_near({json["y_mode1"], json["y_mode2"]}, {100, 200}, 0.02));
  EXPECT_TRUE(json["y_mode3"].is_null());
  const detail::Json request{{"distribution", json["distribution"]}, {"query", "log_prob"}, {"at", 103}};
  EXPECT_NEAR(detail::Json::parse(test::run_mixden({"query"}, request.dump()).out)["value"], json["log_prob"], 1e-4);
}

}  // namespace
}  // namespace mixden
