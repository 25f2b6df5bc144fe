#include <fmt/chrono.h>
#include <gmock/gmock.h>

#include <cmath>

#include "mixden/checkpoint.hpp"
#include "onnx/runtime.hpp"

namespace mixden::test {
namespace {

using ::testing::ElementsAre;

/// Features of each kind, and targets that call for each default family.
Cells shops(std::size_t rows, std::uint64_t seed) {
  Generator random{seed};
  Cells cells{{"town", Texts{}}, {"size", Texts{}}, {"grade", Texts{}}};
  const auto add = [&](const char* name, double value) { std::get<Numbers>(cells[name]).push_back(value); };
  const auto label = [&](const char* name, const std::string& text) { std::get<Texts>(cells[name]).push_back(text); };
  for (std::size_t row = 0; row < rows; ++row) {
    const double x = random.normal();
    const std::uint64_t town = random.below(25);
    const double level = std::exp(0.4 * x + 0.02 * static_cast<double>(town) + 0.6 * random.normal());
    add("x", random.uniform() < 0.1 ? NAN : x);
    add("floor area", std::exp(5 + 2 * random.normal()));
    add("days", 1 + std::floor(30 * random.uniform()));
    label("town", fmt::format("Städtchen \"{}\"", town));
    label("size", Texts{"small", "large", ""}[random.below(3)]);
    add("change", 3 * x + random.normal());
    add("sales", 1000 * level);
    add("claims", random.uniform() < 0.4 ? 0 : 500 * level);
    add("visits", 2 + std::floor(3 * level * random.uniform()));
    add("share", level / (1 + level));
    add("heading", std::remainder(x + random.normal(), 6.28));
    label("grade", level < 1 ? "low" : level < 2 ? "middle" : "high");
  }
  return cells;
}

/// New rows, with gaps, unseen categories and values far outside the range.
Cells new_shops() {
  Cells cells = shops(12, 2);
  std::get<Numbers>(cells["floor area"])[0] = NAN;
  std::get<Numbers>(cells["floor area"])[1] = 1e9;
  std::get<Numbers>(cells["x"])[2] = -8;
  std::get<Numbers>(cells["x"])[3] = NAN;
  std::get<Texts>(cells["town"])[3] = "Atlantis";
  std::get<Texts>(cells["town"])[4] = "";
  std::get<Texts>(cells["size"])[5] = "huge";
  std::get<Texts>(cells["size"])[6] = "N/A";
  return cells;
}

Estimator fitted(EstimatorOptions options, const Table& table = table_of(shops(300, 1))) {
  if (table.has_column("town")) options.features = {"x", "floor area", "days", "town", "size"};
  options.epochs = 4;
  options.ensemble = 2;
  Estimator estimator(options);
  estimator.fit(table, {.threads = 1});
  return estimator;
}

struct Case {
  std::string name;
  EstimatorOptions options;
  /// A kind that the distribution must hold, so that the case tests what its name says.
  std::string kind;
};

void PrintTo(const Case& each, std::ostream* out) { *out << each.name; }

class Estimators : public Runtime, public ::testing::WithParamInterface<Case> {};

TEST_P(Estimators, AnswerAlikeWithGapsAndUnseenCategories) {
  const Estimator estimator = fitted(GetParam().options);
  EXPECT_TRUE(contains(to_string(estimator.model().outputs().distribution()), {GetParam().kind}));
  expect_same_answers(estimator, new_shops(), table_of(new_shops()));
}

INSTANTIATE_TEST_SUITE_P(
    Onnx, Estimators,
    ::testing::Values(
        Case{"Normal", {.targets = {"change"}}, "normal"},
        Case{"AmountsWithZerosAndExposure", {.targets = {"claims"}, .exposure = "days"}, "deterministic"},
        Case{"Counts", {.targets = {"visits"}, .family = "negative_binomial", .exposure = "days"}, "negative_binomial"},
        Case{"Hurdle", {.targets = {"visits"}, .family = "hurdle_negative_binomial"}, "truncated"},
        Case{"Bounds", {.targets = {"share"}, .bounds = {"share=0:1"}}, "truncated_normal"},
        Case{"BoundedCounts",
             {.targets = {"visits"}, .family = "negative_binomial", .bounds = {"visits=2:"}},
             "truncated"},
        Case{"BoundedHurdle",
             {.targets = {"claims"}, .family = "hurdle_gamma", .bounds = {"claims=0:1e4"}},
             "truncated"},
        Case{"Classes", {.targets = {"grade"}}, "categorical"},
        Case{"UnlikeTargets",
             {.targets = {"grade", "heading", "sales"}, .family = "categorical,von_mises,weibull"},
             "blockwise"},
        Case{"CorrelatedTargets", {.targets = {"change", "heading"}}, "multivariate_normal_tril"},
        Case{"BoundedTargets", {.targets = {"share", "change"}, .bounds = {"share=0:1"}}, "bounded"},
        Case{"Autoregressive", {.targets = {"change", "grade", "claims"}, .joint = "autoregressive"}, "autoregressive"},
        Case{"Flow", {.targets = {"change", "sales"}, .joint = "flow"}, "coupling"}),
    [](const auto& each) { return each.param.name; });

TEST_F(Runtime, AnEstimatorHasAnInputForEachFeatureAndTakesAnyNumberOfRows) {
  const Answers answers = run_exported(fitted({.targets = {"change", "grade"}}).model(),
                                       {{"x", {}}, {"floor area", {}}, {"days", {}}, {"town", {}}, {"size", {}}});
  EXPECT_THAT(answers.signature,
              ElementsAre("x tensor(double) ['N']", "floor area tensor(double) ['N']", "days tensor(double) ['N']",
                          "town tensor(string) ['N']", "size tensor(string) ['N']", "change_mean tensor(double) ['N']",
                          "change_stddev tensor(double) ['N']", "grade_probabilities tensor(double) ['N', 3]",
                          ::testing::StartsWith("parameters tensor(double) ['N', ")));
  EXPECT_THAT(answers.outputs.at("change_mean"), ::testing::IsEmpty());
}

TEST_F(Runtime, ADecoderAnswersTheOtherQueriesFromTheMetadataAlone) {
  const Estimator estimator = fitted({.targets = {"claims"}});
  const Answers answers = run_exported(estimator.model(), new_shops(), {.moments = false});
  EXPECT_EQ(answers.outputs.size(), 1);
  const Distribution right = estimator.predict(table_of(new_shops()));
  const Distribution decoded = answers.decoded();
  EXPECT_TRUE(all_near(decoded.quantile(0.9).values(), right.quantile(0.9).values(), tolerance));
  EXPECT_TRUE(all_near(decoded.cdf(0.0).values(), right.cdf(0.0).values(), tolerance));
  EXPECT_TRUE(all_near(decoded.crps(400.0).values(), right.crps(400.0).values(), tolerance));
  EXPECT_TRUE(all_near(decoded.expected_shortfall(0.9).values(), right.expected_shortfall(0.9).values(), tolerance));

  const Head head = heads::from_onnx_layout(answers.metadata.at("parameters_layout"));
  const std::span first_row(answers.outputs.at("parameters").data(), head.width);
  EXPECT_NEAR(Decoder(head, float64).quantile(first_row, 0.9)[0] / right.quantile(0.9).at(0), 1, tolerance);
}

TEST_F(Runtime, ARowThatMixdenWouldRefuseGivesNaN) {
  Cells cells = new_shops();
  std::get<Numbers>(cells["x"])[0] = INFINITY;
  std::get<Numbers>(cells["days"])[1] = 0;
  std::get<Numbers>(cells["days"])[2] = NAN;
  const Answers answers = run_exported(fitted({.targets = {"visits"}, .exposure = "days"}).model(), cells);
  for (const auto& [name, values] : answers.outputs) {
    for (std::size_t k = 0; k < values.size(); ++k)
      EXPECT_EQ(std::isnan(values[k]), k / (values.size() / 12) < 3) << name << ' ' << k;
  }
}

TEST_F(Runtime, MarksOfMissingCellsAndOtherSpellingsMeanWhatTheyDoInATable) {
  Cells cells{{"code", Texts{}}, {"open", Texts{}}, {"region", Texts{}}};
  for (int row = 0; row < 120; ++row) {
    std::get<Texts>(cells["code"]).push_back(Texts{"007", "20", "1.5", "?"}[row % 4]);
    std::get<Texts>(cells["open"]).emplace_back(row % 7 < 3 ? "True" : "False");
    std::get<Texts>(cells["region"]).push_back(Texts{"NA", "EU", ""}[row % 3]);
    std::get<Numbers>(cells["x"]).push_back(row % 5 == 0 ? -999.9 : std::sin(row));
    std::get<Numbers>(cells["y"]).push_back(row % 4 + row % 3 + std::cos(row));
  }
  const Estimator estimator = fitted(
      {.targets = {"y"}, .categorical = {"code"}, .missing = {"?", "-999.9"}, .not_missing = {"NA"}}, table_of(cells));
  const Cells fresh{{"code", Texts{"7", "20.0", "?", "nan", "-999.9", "1.50", "007"}},
                    {"open", Texts{"true", "FALSE", "1", "0.0", "", "yes", "True"}},
                    {"region", Texts{"NA", "na", "Na", "NULL", "?", "", "EU"}},
                    {"x", Numbers{-999.9, -999.9F, NAN, 0.5, -1, 0, 1}}};
  expect_same_answers(estimator, fresh, table_of(fresh));
}

TEST_F(Runtime, ADateIsSecondsSince1970AndFollowsTheClockOfTraining) {
  const auto spelt = [](double seconds, const char* zone) {
    return fmt::format("{:%F %T}{}", fmt::gmtime(static_cast<std::time_t>(seconds)), zone);
  };
  // From the start of 2021, for over two years.
  constexpr double start = 1609459200;
  constexpr double day = 86400;
  for (const bool has_zones : {false, true}) {
    Texts times;
    Numbers y;
    for (int row = 0; row < 400; ++row) {
      const bool is_summer = std::abs(row * 2 % 364 - 190) < 105;
      times.push_back(spelt(start + 2 * row * day + row * 7 % 24 * 3600, !has_zones  ? ""
                                                                         : is_summer ? "+02:00"
                                                                                     : "+01:00"));
      y.push_back(std::sin(row * 7 % 24 / 4.0) + row / 400.0);
    }
    const Estimator estimator = fitted({.targets = {"y"}}, table_of({{"time", times}, {"y", y}}));
    EXPECT_TRUE(contains(estimator.describe_columns()[1], {"time of day"}));
    Numbers seconds{NAN};
    Texts fresh{""};
    for (const double days : {-200.25, -30.5, 20.125, 200.75, 700.5, 920.25, 1100.0}) {
      seconds.push_back(start + days * day);
      fresh.push_back(spelt(seconds.back(), has_zones ? "Z" : ""));
    }
    expect_same_answers(estimator, {{"time", seconds}}, table_of({{"time", fresh}}));
  }
}

TEST_F(Runtime, AnEstimatorFromRelease1KeepsItsEncoding) {
  const Cells cells{{"version", Texts{"1.1", "1.2", "9", ""}},
                    {"rate", Texts{"5%", "none", "other", ""}},
                    {"month", Texts{"Jan-10", "Feb-10", "", "Undecimber"}}};
  expect_same_answers(Estimator::load(source_file("tests/data/release_1/run.h5")), cells, table_of(cells));
}

TEST(OnnxRefusal, NamesAFeatureThatHasTheNameOfAnOutput) {
  const Estimator estimator =
      fitted({.targets = {"y"}}, table_of({{"y_mean", Numbers{1, 3, 2}}, {"y", Numbers{1, 2, 4}}}));
  const Folder folder;
  EXPECT_TRUE(throws<ArgumentError>([&] { export_onnx(estimator, folder / "model.onnx"); }, {"\"y_mean\"", "rename"}));
  EXPECT_TRUE(std::filesystem::is_empty(folder.path()));
}

TEST(OnnxRefusal, NamesTheDrawThatAFileCannotRepeat) {
  const Estimator estimator =
      fitted({.targets = {"change", "visits"}, .family = "normal,poisson", .joint = "autoregressive"});
  const Folder folder;
  EXPECT_TRUE(
      throws<ArgumentError>([&] { export_onnx(estimator, folder / "model.onnx"); }, {"poisson", "--no-moments"}));
  EXPECT_NO_THROW(export_onnx(estimator, folder / "model.onnx", {.moments = false}));
}

}  // namespace
}  // namespace mixden::test
