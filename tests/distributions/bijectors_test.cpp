#include <fmt/core.h>

#include <cmath>
#include <numbers>

#include "distributions/bijectors/scalar_bijector.hpp"
#include "mixden/mixden.hpp"
#include "mixden/testing/checks.hpp"
#include "support/checks.hpp"
#include "support/process.hpp"
#include "support/values.hpp"

namespace mixden::detail::formulas {
namespace {

/// Straight lines through the points (xs, ys), and a slope of `outer` beyond them: a library bijector whose parameters
/// are vectors, as a spline's are.
template <class T>
struct BrokenLine {
  static constexpr BijectorTraits traits{};
  static constexpr std::array fields{BijectorField{"xs", domains::finite, true},
                                     BijectorField{"outer", domains::positive},
                                     BijectorField{"ys", domains::finite, true}};
  std::span<const T> xs;
  T outer;
  std::span<const T> ys;

  static void check(const std::array<int, 3>& sizes) {
    if (sizes[0] != sizes[2]) fail<ShapeError>("xs has {} points and ys {}", sizes[0], sizes[2]);
  }

  /// The value and the slope.
  static std::pair<T, T> through(std::span<const T> from, std::span<const T> to, const T& beyond, const T& at) {
    T value = to[0] + beyond * (at - from[0]);
    T slope = beyond;
    for (std::size_t k = 0; k < from.size(); ++k) {
      const T own = k + 1 == from.size() ? beyond : (to[k + 1] - to[k]) / (from[k + 1] - from[k]);
      value = where(at < from[k], value, to[k] + own * (at - from[k]));
      slope = where(at < from[k], slope, own);
    }
    return {value, slope};
  }

  T forward(const T& x) const { return through(xs, ys, outer, x).first; }
  T inverse(const T& y) const { return through(ys, xs, 1.0 / outer, y).first; }
  T log_jacobian(const T& y) const { return log(through(ys, xs, 1.0 / outer, y).second); }
  void add_knots(std::vector<double>& knots) const { knots.insert(knots.end(), ys.begin(), ys.end()); }
};

}  // namespace
}  // namespace mixden::detail::formulas

namespace mixden {
namespace {

using test::all_near;
using test::column;
using test::inf;
using test::throws;
using Values = std::vector<double>;

double normal_cdf(double z) { return 0.5 * std::erfc(-z / std::numbers::sqrt2); }
double log_normal_density(double z) { return -0.5 * (z * z + std::log(2 * std::numbers::pi)); }

CustomBijector power() {
  return {.name = "power",
          .forward = [](const Tensor& x, const TensorList& p) { return pow(x, p[0]); },
          .inverse = [](const Tensor& y, const TensorList& p) { return pow(y, 1 / p[0]); },
          .inverse_log_det_jacobian = [](const Tensor& y,
                                         const TensorList& p) { return (1 / p[0] - 1) * log(y) - log(p[0]); },
          .domain = {0, inf},
          .range = {0, inf}};
}

CustomBijector reciprocal() {
  const auto flip = [](const Tensor& x, const TensorList&) { return 1 / x; };
  return {.name = "reciprocal",
          .forward = flip,
          .inverse = flip,
          .inverse_log_det_jacobian = [](const Tensor& y, const TensorList&) { return -2 * log(y); },
          .domain = {0, inf},
          .range = {0, inf},
          .decreasing = true};
}

/// exp(a + b · x), whose one parameter is the vector (a, b).
CustomBijector growth() {
  return {.name = "growth",
          .forward = [](const Tensor& x, const TensorList& p) { return exp(p[0][0] + p[0][1] * x); },
          .inverse = [](const Tensor& y, const TensorList& p) { return (log(y) - p[0][0]) / p[0][1]; },
          .inverse_log_det_jacobian = [](const Tensor& y, const TensorList& p) { return -log(y * p[0][1]); },
          .range = {0, inf},
          .parameter_ranks = {1}};
}

/// Three parameters: sigmoid((x − p₀) / p₁) to the power p₂.
CustomBijector squash() {
  const auto root = [](const Tensor& y, const TensorList& p) { return log(y) / p[2]; };
  return {.name = "squash",
          .forward = [](const Tensor& x, const TensorList& p) { return exp(-p[2] * softplus((p[0] - x) / p[1])); },
          .inverse = [=](const Tensor& y, const TensorList& p) { return p[0] - p[1] * log(expm1(-root(y, p))); },
          .inverse_log_det_jacobian =
              [=](const Tensor& y, const TensorList& p) { return log(p[1] / p[2]) - log(y) - log(-expm1(root(y, p))); },
          .range = {0, 1}};
}

Distribution correlated() {
  return MultivariateNormalTriL({0, 0.5, -0.5}, Tensor::shared({3, 3}, {1, 0, 0, 0.6, 0.8, 0, 0, 0.3, 0.7}));
}
Tensor three_growths() { return Tensor::shared({3, 2}, {0, 0.2, 1, 0.3, -1, 0.4}); }

// An exponential to the power 1 / k is a Weibull of concentration k.
TEST(OwnBijector, AnswersTheScalarQueriesInEachRow) {
  const Transformed roots(Exponential(1.0), Bijector::custom(power(), {column({0.5, 0.25})}));
  EXPECT_TRUE(all_near(roots.log_prob({-1, 1.5}).values(),
                       {-inf, std::log(2 * 1.5) - 2.25, -inf, std::log(4 * 3.375) - 5.0625}, 1e-13));
  EXPECT_TRUE(all_near(roots.log_survival({-1, 0, 3, inf}).values(), {0, 0, -9, -inf, 0, 0, -81, -inf}, 1e-13));
  EXPECT_TRUE(all_near(roots.quantile({0, 0.5, 1}).values(),
                       {0, std::sqrt(std::log(2)), inf, 0, std::pow(std::log(2), 0.25), inf}, 1e-13));
  EXPECT_TRUE(all_near(roots.mean().values(), {std::tgamma(1.5), std::tgamma(1.25)}, 1e-9));
  EXPECT_TRUE(all_near(roots.modes().locations.values(), {std::sqrt(0.5), std::pow(0.75, 0.25)}, 1e-6));
  constexpr double euler = std::numbers::egamma;
  EXPECT_TRUE(all_near(roots.entropy().values(), {euler / 2 - std::log(2) + 1, 0.75 * euler - std::log(4) + 1}, 1e-8));
  EXPECT_TRUE(all_near(kl_divergence(roots, Weibull(column({2, 4}), 1.0)).values(), {0, 0}, 1e-9));
}

// The reciprocal of an exponential has the cdf exp(−rate / y).
TEST(OwnBijector, MayDecreaseAndHaveNoParameters) {
  const Transformed frechet(Exponential(2.0), Bijector::custom(reciprocal()));
  EXPECT_TRUE(all_near(frechet.log_cdf({-1, 0, 0.5, 4, inf}).values(), {-inf, -inf, -4, -0.5, 0}, 1e-14));
  EXPECT_TRUE(all_near(frechet.quantile({0.1, 0.9}).values(), {-2 / std::log(0.1), -2 / std::log(0.9)}, 1e-12));
  EXPECT_NEAR(frechet.log_prob_between(1.0, 2.0).item(), std::log(std::exp(-1) - std::exp(-2)), 1e-13);
  EXPECT_NEAR(frechet.log_prob_between(1.0, inf).item(), std::log(1 - std::exp(-2)), 1e-13);
  EXPECT_EQ(frechet.log_prob_observed(NAN).item(), 0);
  EXPECT_NEAR(Transformed(Gamma(3.0, 2.0), Bijector::custom(reciprocal())).mean().item(), 1, 1e-8);
}

TEST(OwnBijector, MovesMassesEvenAtTheEndOfItsDomain) {
  const Transformed roots(Poisson(2.0), Bijector::custom(power(), {0.5}));
  EXPECT_TRUE(
      all_near(roots.log_prob({-1, 0, 1.5, std::sqrt(3)}).values(), {-inf, -2, -inf, std::log(8.0 / 6) - 2}, 1e-14));
  EXPECT_TRUE(all_near(roots.cdf({-1, 0}).values(), {0, std::exp(-2)}, 1e-14));
}

TEST(OwnBijector, GivesEachCoordinateItsOwnParameters) {
  const Transformed vector(correlated(), Bijector::custom(growth(), {three_growths()}));
  EXPECT_NEAR(vector.marginal(1).cdf(3.0).item(), normal_cdf((std::log(3) - 1) / 0.3 - 0.5), 1e-13);
  EXPECT_NEAR(vector.marginal_of({0, 2}).marginal(1).quantile(0.5).item(), std::exp(-1 - 0.4 * 0.5), 1e-13);
  // The first normal is then 1, which moves the second's mean by 0.6.
  EXPECT_NEAR(vector.conditional({0}, std::exp(0.2)).marginal(0).quantile(0.5).item(), std::exp(1 + 0.3 * 1.1), 1e-13);
  // A log-normal's mode is exp(loc − scale²).
  const Transformed apart(Independent(Normal({0, 0, 0}, 1.0)), Bijector::custom(growth(), {three_growths()}));
  EXPECT_TRUE(all_near(apart.modes().locations.values(), {std::exp(-0.04), std::exp(0.91), std::exp(-1.16)}, 1e-6));
}

TEST(OwnBijector, MakesABatchOfOneBase) {
  const Transformed components(Normal(0.0, 1.0), Bijector::custom(growth(), {three_growths()}));
  ASSERT_EQ(components.batch_shape(), Shape{3});
  const MixtureSameFamily mixture(Categorical::from_probs({0.5, 0.3, 0.2}), components);
  EXPECT_NEAR(mixture.cdf(1.0).item(), 0.25 + 0.3 * normal_cdf(-1 / 0.3) + 0.2 * normal_cdf(2.5), 1e-13);
  EXPECT_NEAR(mixture.mean().item(), 0.5 * std::exp(0.02) + 0.3 * std::exp(1.045) + 0.2 * std::exp(-0.92), 1e-8);
}

TEST(OwnBijector, PassesTheConformanceSuiteWhereverItIsNested) {
  const Bijector three = Bijector::custom(squash(), {0.2, 1.5, 0.7});
  const Bijector flip = Bijector::custom(reciprocal());
  const Bijector growths = Bijector::custom(growth(), {three_growths()});
  const Categorical two = Categorical::from_logits({0.4, -0.3});
  const Transformed batch(Normal(0.0, 1.0), growths);
  const std::vector<Distribution> cases{
      Transformed(Normal(0.1, 0.8), three),
      Transformed(Gamma(9.0, 2.0), Bijector::custom(power(), {0.7}).then(flip).then(Bijector::affine(1.0, -2.0))),
      Transformed(Binomial::from_probs(5.0, 0.4), Bijector::custom(power(), {1.5})),
      Mixture(two, {Truncated(Transformed(Logistic(0.0, 0.5), three), 0.3, 0.9), Normal(1.0, 0.5)}),
      MixtureSameFamily(Categorical::from_logits({0, 1, -1}), batch),
      Independent(batch),
      Independent(Transformed(MixtureSameFamily(two, Normal({-1, 1}, 0.5)), growths)),
      MixtureSameFamily(two, Transformed(Gamma(3.0, 1.0), Bijector::custom(power(), {Tensor{0.5, 1.2}}))),
      Transformed(correlated(), growths)};
  for (const Distribution& distribution : cases) {
    testing::Report report = testing::check_conformance(distribution, {.draws = 10000});
    std::erase_if(report.skipped, [](const std::string& line) {
      return line.find("not smooth") != std::string::npos || line.find("a user's bijector") != std::string::npos;
    });
    EXPECT_EQ(to_string(report), "") << distribution;
  }
}

// With traced parameters the definition cannot be tried out, so the suite has to find the fault.
TEST(OwnBijector, FailsTheConformanceSuiteWithAWrongJacobian) {
  CustomBijector wrong = power();
  wrong.inverse_log_det_jacobian = [](const Tensor& y, const TensorList& p) { return (1 / p[0] - 1) * log(y); };
  const Tensor x = Input(Shape{}, float64);
  const Model model(x, Transformed(Gamma(3.0, 1.0), Bijector::custom(wrong, {x})));
  EXPECT_TRUE(test::contains(to_string(testing::check_conformance(model.predict(Values{0.5}), {.draws = 1000})),
                             {"the total probability"}));
}

TEST(OwnBijector, ThatIsBadlyDefinedIsAnErrorThatNamesTheFault) {
  const auto refuses = [](const std::function<void(CustomBijector&)>& spoil,
                          std::initializer_list<std::string_view> phrases) {
    CustomBijector definition = power();
    spoil(definition);
    return throws([&] { Bijector::custom(definition, {2.0}); }, phrases);
  };
  const auto same = [](const Tensor& x, const TensorList&) { return x; };
  const auto pair = [](const Tensor& x, const TensorList&) { return stack({x, x}); };
  const auto second = [](const Tensor& x, const TensorList& p) { return x * p[1]; };
  const auto captures = [other = Input(Shape{})](const Tensor& x, const TensorList&) { return x * other; };
  EXPECT_TRUE(refuses([](auto& b) { b.inverse = nullptr; }, {"the bijector power has no inverse"}));
  EXPECT_TRUE(refuses([](auto& b) { b.range = {1, 1}; }, {"the range of the bijector power", "empty"}));
  EXPECT_TRUE(refuses([](auto& b) { b.domain = {NAN, 1}; }, {"the domain of the bijector power", "empty"}));
  EXPECT_TRUE(refuses([](auto& b) { b.parameter_ranks = {0, 0}; }, {"got 1 parameters; it needs 2"}));
  EXPECT_TRUE(refuses([](auto& b) { b.parameter_ranks = {1}; }, {"rank is 1", "shape []"}));
  EXPECT_TRUE(refuses([&](auto& b) { b.forward = pair; }, {"the forward of the bijector power", "shape [2]"}));
  EXPECT_TRUE(refuses([&](auto& b) { b.forward = second; }, {"the forward of the bijector power"}));
  EXPECT_TRUE(refuses([&](auto& b) { b.inverse = captures; }, {"the inverse of the bijector power", "captured"}));
  EXPECT_TRUE(refuses([](auto& b) { b.range = {0, 1}; }, {"outside its range of 0 to 1"}));
  EXPECT_TRUE(refuses([](auto& b) { b.decreasing = true; }, {"rises", "decreasing is true"}));
  EXPECT_TRUE(refuses([&](auto& b) { b.inverse = same; }, {"but its inverse takes that to"}));
  EXPECT_TRUE(
      refuses([&](auto& b) { b.inverse_log_det_jacobian = same; }, {"inverse_log_det_jacobian", "log |dx / dy|"}));
  EXPECT_TRUE(throws([] { Transformed(Normal(0.0, 1.0), Bijector::custom(power(), {2.0})); },
                     {"outside the bijector's domain of 0 to inf is 0.5"}));
  EXPECT_TRUE(throws<ShapeError>([] { Transformed(correlated(), Bijector::custom(squash(), {{0, 1}, 1.0, 1.0})); },
                                 {"[2]", "[3]"}));
  EXPECT_TRUE(throws([] { to_json(Transformed(Gamma(2.0, 1.0), Bijector::custom(reciprocal()))); },
                     {"no JSON form", "a user's bijector"}));
}

TEST(OwnBijector, KeepsItsNumericalQueriesInASavedGraph) {
  const Tensor x = Input(Shape{}, float64);
  const Transformed chained(Normal(0.0, 1.0),
                            Bijector::custom(growth(), {stack({x, 0.5})}).then(Bijector::custom(reciprocal())));
  const test::Folder folder;
  save(folder / "m.h5", Model(x, Deterministic(chained.mean())));
  EXPECT_NEAR(load(folder / "m.h5").predict(Values{0.3}).mean().item(), std::exp(0.125 - 0.3), 1e-8);
}

TEST(OwnBijector, WithAMalformedSavedFormIsAnError) {
  const std::string line = "mean transformed custom 0 -inf inf -inf inf 1 1 abs 0 1 1 abs 0 1 1 constant 0 normal";
  EXPECT_EQ(detail::kernel_named(line)->name(), line);
  for (const char* words : {"0 1 0 -inf inf 1 1 abs 0 1 1 abs 0 1 1 abs 0", "0 0 1 0 1 2 1 abs 0 1 1 abs 0 1 1 abs 0",
                            "2 0 1 0 1 1 1 abs 0 1 1 abs 0 1 1 abs 0", "0 0 1 0 1 1 1 abs 0"}) {
    EXPECT_THROW(detail::kernel_named(fmt::format("mean transformed custom {} normal", words)), Error) << words;
  }
  const detail::Spec good = Transformed(Normal(0.0, 1.0), Bijector::custom(growth(), {Tensor{0, 1}})).impl().spec();
  detail::Spec shorter = good;
  shorter.parameters["0"] = Tensor{1};
  EXPECT_TRUE(throws([&] { detail::make_distribution(shorter); }, {"take 2 numbers", "have 1"}));
  detail::Spec bare = good;
  bare.texts.erase("ranks");
  EXPECT_TRUE(throws([&] { detail::make_distribution(bare); }, {"needs the text ranks"}));
}

// The example trains in a process of its own, and this one has none of its code.
TEST(OwnBijector, InTheExampleLearnsASkewAndLoadsWithoutItsDefinition) {
  const test::Folder folder;
  const test::Outcome outcome = test::run({test::built_file("examples/own_bijector"), folder.path()});
  ASSERT_EQ(outcome.status, 0) << outcome.err;
  const Model model = load(folder / "skewed.h5");
  EXPECT_TRUE(test::contains(outcome.out, {fmt::format("mean {:.17g}\n", model.predict(Values{0.5}).mean().item())}));
  for (const double x : {-0.7, 0.7}) {
    for (const double z : {-1.5, 0.0, 1.5})
      EXPECT_NEAR(model.predict(Values{x}).cdf(std::sinh((std::asinh(z) + x) * 1.2)).item(), normal_cdf(z), 0.04);
  }
}

TEST(LibraryBijector, MayHaveVectorsOfAnyLength) {
  using Line = detail::ScalarBijector<detail::formulas::BrokenLine>;
  const detail::BijectorPointer line = Line::create("line", [](const auto&) { return 3; });
  const detail::LawPointer law = detail::transformed_law(line, Normal(0.0, 1.0).impl().law().law);
  EXPECT_EQ(law->name(), "transformed line 3 3 normal");
  Values p{-1, 0, 1, 2, -3, 0, 0.5, 0, 1};
  ASSERT_EQ(law->arity(), 9);
  EXPECT_TRUE(law->accepts(p.data()));
  EXPECT_NEAR(law->log_prob(p.data(), -1.5, detail::Law::Part::density), log_normal_density(-0.5) - std::log(3), 1e-14);
  EXPECT_NEAR(law->quantile(p.data(), detail::level_of(normal_cdf(2))), 2.5, 1e-12);
  Values knots;
  law->add_knots(p.data(), {}, knots);
  EXPECT_EQ(knots, (Values{-inf, inf, -3, 0, 0.5}));

  const std::vector<Tensor> tensors(p.begin(), p.end());
  EXPECT_EQ(line->forward(tensors.data(), Tensor{-2, -0.5, 0.5, 2}).values(), (Values{-5, -1.5, 0.25, 2.5}));
  p[3] = 0;
  EXPECT_FALSE(law->accepts(p.data()));
  int length = 2;
  EXPECT_TRUE(
      throws<ShapeError>([&] { Line::create("line", [&](const auto&) { return length++; }); }, {"2 points and ys 3"}));
}

TEST(LibraryBijector, TakesItsParametersFromTheJsonForm) {
  const Distribution read = distribution_from_json(
      R"({"family": "transformed", "bijector": "affine", "shift": 1, "scale": 4, "base": {"family": "poisson", "rate": 2}})");
  EXPECT_EQ(distribution_from_json(to_json(read)[0]).mean().item(), 9);
}

}  // namespace
}  // namespace mixden
