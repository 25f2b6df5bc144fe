// The parts of an estimator that a program can replace or call by themselves.
#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "mixden/mixden.hpp"
#include "support/checks.hpp"
#include "support/files.hpp"

namespace mixden::test {
namespace {

using namespace std::chrono;
using Numbers = std::vector<double>;
using Words = std::vector<std::string>;

/// In the file's order: mass, kind, code, day. The target is the mass, and 10 more for kind b.
Table birds(int rows = 300) {
  Generator random{3};
  std::vector<Table::Column> columns{{"mass"}, {"kind"}, {"code"}, {"day"}, {"y"}};
  for (int row = 0; row < rows; ++row) {
    const double mass = random.uniform();
    columns[0].values.push_back(row % 7 == 0 ? NAN : mass);
    columns[1].texts.emplace_back(row % 4 == 0 ? "b" : "a");
    columns[2].values.push_back(10 * (row % 3));
    columns[3].texts.push_back(fmt::format("2024-{:02}-{:02} {:02}:30:00", 1 + row % 12, 1 + row % 28, row % 24));
    columns[4].values.push_back(mass + (row % 4 == 0 ? 10 : 0) + 0.1 * random.normal());
  }
  return Table(columns);
}

EstimatorOptions brief(EstimatorOptions options = {}) {
  options.targets = {"y"};
  options.hidden = {8};
  options.epochs = options.epochs != 0 ? options.epochs : 3;
  return options;
}

Estimator fitted(const EstimatorOptions& options, const Table& table = birds()) {
  Estimator estimator(brief(options));
  estimator.fit(table);
  return estimator;
}

Numbers values_of(const Rows& row) {
  Numbers values(row.width());
  for (int k = 0; k < row.width(); ++k) values[k] = row(0, k);
  return values;
}

TEST(Serving, ACellMeansWhatItWouldInATable) {
  const Estimator estimator = fitted({.categorical = {"code"}, .missing = {"-999", "?"}});
  RowEncoder row(estimator, {"Day", "unused", "kind", "mass", "code"});
  const auto in_table = [&](const char* day, const char* kind, const char* mass, const char* code) {
    const auto column = [](const char* name, const char* text) { return Table::Column{.name = name, .texts = {text}}; };
    return estimator
        .inputs(Table({column("day", day), column("kind", kind), column("mass", mass), column("code", code)}))
        .values();
  };
  EXPECT_EQ(values_of(row({2024y / May / 6, 0, "b", 0.5, 20})), in_table("2024-05-06", "b", "0.5", "20"));
  EXPECT_FALSE(row.met_unseen_category());
  EXPECT_EQ(values_of(row({local_days(2024y / May / 6) + 18h, "", std::string("a"), -999, "10"})),
            in_table("2024-05-06 18:00", "a", "NA", "10"));
  EXPECT_EQ(values_of(row({"6 May 2024", 0, " b ", "0.25", "10.0"})), in_table("2024-05-06", "b", "0.25", "10"));
  EXPECT_EQ(values_of(row({std::nullopt, 0, "?", std::optional<double>(), NAN})), in_table("", "", "", ""));
  EXPECT_EQ(values_of(row({"2024-05-06", 0, "c", 1, 30})), in_table("2024-05-06", "c", "1", "30"));
  EXPECT_TRUE(row.met_unseen_category());
  EXPECT_EQ(values_of(row({sys_days(2024y / May / 6) + 21h, 0, "a", 1, 0})),
            in_table("2024-05-06T21:00Z", "a", "1", "0"));
  EXPECT_TRUE(throws<DataError>([&] { row({{sys_days(2024y / May / 6), 9h}, 0, "a", 1, 0}); }, {"time zone"}));
}

TEST(Serving, NumbersOfAnyTypeAndTextsWithTheModelsDecimalMarkFindTheirValues) {
  const Folder folder;
  const Table table = read_table(folder.write("t.csv",
                                              "flag;id;size;n;y\nFalse;9007199254740992;0,1;1;1\n"
                                              "True;9007199254740993;2,5;2;2\n"),
                                 {.decimal = ','});
  const Words names{"flag", "id", "size", "n"};
  RowEncoder row(fitted({.features = names, .categorical = {"id", "size"}}, table.select({0, 1, 0, 1})), names);
  const auto features = [&](std::initializer_list<Cell> cells) {
    Numbers values = values_of(row(cells));
    values.pop_back();
    return values;
  };
  EXPECT_EQ(features({true, 9007199254740993, 0.1F, "1.234"}), (Numbers{1, 1, 0, 1234}));
  EXPECT_EQ(features({false, 9007199254740992U, "2,5", "1,5"}), (Numbers{0, 0, 1, 1.5}));
  static_assert(!std::constructible_from<Cell, char>);
}

TEST(Serving, WrongNamesAndCellsAreErrors) {
  const Estimator estimator = fitted({.features = {"mass", "day"}});
  EXPECT_TRUE(throws<DataError>([&] { RowEncoder(estimator, {"mas", "day"}); }, {"\"mass\"", "\"mas\""}));
  RowEncoder row(estimator, {"mass", "day"});
  EXPECT_TRUE(throws<ShapeError>([&] { row({1}); }, {"1 cell(s)", "2 name(s)"}));
  EXPECT_TRUE(throws<DataError>([&] { row({"heavy", 2024y / May / 6}); }, {"\"mass\"", "\"heavy\""}));
  EXPECT_TRUE(throws<DataError>([&] { row({INFINITY, 2024y / May / 6}); }, {"\"mass\"", "finite"}));
  EXPECT_TRUE(throws<DataError>([&] { row({2024y / May / 6, 1}); }, {"\"mass\" was given a date"}));
  EXPECT_TRUE(throws<DataError>([&] { row({1, "01/02/2024"}); }, {"\"day\"", "ambiguous"}));
  EXPECT_TRUE(throws<ArgumentError>([&] { row({1, 2023y / February / 29}); }, {"no day 2023-02-29"}));
}

TEST(Serving, BareNumbersInEitherOrderAreRightOrAnError) {
  const Numbers wide{1, 2, 3, 4};
  const Numbers tall{40, 10, 30, 20};
  const Table asked({{"wide", {2.0}}, {"tall", {30.0}}});
  const Folder folder;
  fitted({}, Table({{"wide", wide}, {"tall", tall}, {"y", wide}})).save(folder / "m.h5");
  Estimator sorted = Estimator::load(folder / "m.h5");
  for (int fits = 0; fits < 2; ++fits) {
    EXPECT_FALSE(sorted.has_known_order());
    Predictor::Workspace workspace{Predictor(sorted.model())};
    for (const Numbers& row : {Numbers{2, 30}, {30, 2}, {2, 30, 2}}) {
      EXPECT_TRUE(throws<DataError>([&] { workspace.mean(row); }, {"by name", "RowEncoder"}));
      EXPECT_TRUE(throws<DataError>([&] { sorted.model().predict(Rows(row, std::ssize(row))); }, {"by name"}));
    }
    EXPECT_NEAR(workspace.mean(RowEncoder(sorted, {"wide", "tall"})({2, 30}))[0], sorted.predict(asked).mean().item(),
                1e-5);
    sorted.fit(Table({{"wide", wide}, {"tall", tall}, {"y", wide}}));
  }

  const Estimator listed = fitted({.features = {"wide", "tall"}}, Table({{"tall", tall}, {"wide", wide}, {"y", wide}}));
  EXPECT_EQ(listed.model().predict(Rows(Numbers{2, 30}, 2)).mean().item(), listed.predict(asked).mean().item());
  const Estimator both = fitted({}, Table({{"tall", tall}, {"wide", wide}, {"y", wide}}));
  EXPECT_EQ(both.model().predict(Rows(Numbers{30, 2}, 2)).mean().item(), both.predict(asked).mean().item());
  const Estimator coded = fitted({.features = {"code"}, .categorical = {"code"}, .ensemble = 2});
  EXPECT_TRUE(throws<DataError>([&] { coded.model().predict(Numbers{1}); }, {"by name"}));
}

TEST(Trunk, GetsEachKindOfFeatureStandardised) {
  Features seen;
  const Trunk spy = [&](const Features& features, const TrunkSettings& settings) {
    return dense_trunk(seen = features, settings);
  };
  const Table table({{"x", {1, 3, NAN, 2}}, {.name = "c", .texts = {"a", "b", "a", "b"}}, {"y", {0, 1, 2, 3}}});
  const Estimator estimator = fitted({.ensemble = 1, .validation_split = 0, .trunk = spy}, table);
  EXPECT_EQ(seen.number_names, Words{"x"});
  ASSERT_EQ(seen.categories.size(), 1);
  EXPECT_EQ(std::pair(seen.categories[0].name, seen.categories[0].count), std::pair(std::string("c"), 3));
  EXPECT_FALSE(seen.cycles.defined());

  const Model probe(estimator.model().inputs()[0],
                    concatenate({seen.numbers, seen.gaps, expand_dims(seen.categories[0].code, 0)}));
  const Outputs got =
      probe.run(estimator.inputs(Table({{"x", {3, NAN, 99}}, {.name = "c", .texts = {"b", "new", "a"}}})));
  // x has the mean 2 and the deviation √(2/3), and stays within half a deviation of its range.
  const double x = std::sqrt(1.5);
  EXPECT_TRUE(all_near(got.tensor().values(), {x, 0, 1, 0, 1, 2, x + 0.5, 0, 0}, 1e-6));
}

TEST(Trunk, ScalingComesFromAllRowsThatCountAndNotFromASample) {
  constexpr int rows = 50'000;
  Numbers rare(rows);
  Numbers weights(rows, 1);
  rare[17] = 1e6;
  rare[18] = 1e12;
  weights[18] = 0;
  Estimator estimator(brief({.epochs = 1, .ensemble = 1, .validation_split = 0, .weight = "w"}));
  estimator.fit(Table({{"rare", rare}, {"w", weights}, {"y", weights}}), {.memory_bytes = 1});
  EXPECT_EQ(estimator.model().parameter("warps/most").item(), 1e6);
}

TEST(Trunk, ALoadedOneTrainsOnButCannotBeBuiltAnew) {
  const Folder folder;
  const Trunk own = [](const Features& features, const TrunkSettings&) { return Dense(4, tanh)(features.flat); };
  fitted({.trunk = own}).save(folder / "m.h5");
  Estimator loaded = Estimator::load(folder / "m.h5");
  EXPECT_EQ(loaded.partial_fit(birds(), 2).epochs(), 5);
  EXPECT_TRUE(throws<ArgumentError>([&] { loaded.fit(birds()); }, {"trunk of its own", "partial_fit"}));
}

TEST(Trunk, OneThatKeepsItsLayersOrGivesNoVectorIsRefused) {
  const Dense kept(4);
  const Trunk sharing = [&](const Features& features, const TrunkSettings&) { return kept(features.flat); };
  EXPECT_TRUE(throws<ArgumentError>([&] { fitted({.trunk = sharing}); }, {"\"dense/", "new layers"}));
  const Trunk empty = [](const Features&, const TrunkSettings&) { return Tensor(); };
  EXPECT_TRUE(throws<ShapeError>([&] { fitted({.trunk = empty}); }, {"trunk", "nothing"}));
}

TEST(Resuming, RefusesCategoriesThatWereRenamed) {
  const Folder folder;
  const auto table = [](const char* label) {
    return Table({{"y", {1, 2, 3, 4}}, {.name = "c", .texts = {"a", label, "a", label}}});
  };
  Estimator(brief()).fit(table("b"), {.callbacks = {Checkpoint(folder / "run.h5")}});
  EXPECT_TRUE(throws<FileError>([&] { Estimator(brief()).fit(table("c"), {.resume_from = folder / "run.h5"}); },
                                {"other data", "categories"}));
}

TEST(OwnHead, IsOneComponentInTheTargetsUnits) {
  Generator random{1};
  const Numbers x = Uniform(0.0, 1.0).sample(random, 2000).values();
  const Numbers y = Laplace(5000.0, 100.0).sample(random, 2000).values();
  const Head head{2,
                  [](const Tensor& out) { return Laplace(select(out, 0), softplus(select(out, 1))); },
                  {},
                  TargetScaling::shift_and_scale};
  const Folder folder;
  const Table table({{"x", x}, {"y", y}});
  fitted({.components = 1, .epochs = 20, .head = head}, table).save(folder / "m.h5");
  Estimator loaded = Estimator::load(folder / "m.h5");
  EXPECT_EQ(loaded.chosen().family, "own");
  // The entropy of a Laplace is 1 + log(2 b), and that of the best normal 0.07 more.
  EXPECT_NEAR(-loaded.score(table), 1 + std::log(200.0), 0.06);
  loaded.partial_fit(table);
  EXPECT_TRUE(throws<ArgumentError>([&] { loaded.fit(table); }, {"head of its own"}));
  EXPECT_TRUE(throws<ShapeError>([&] { fitted({.head = heads::multivariate_normal(2)}, table); }, {}));
  EXPECT_TRUE(throws<ArgumentError>([&] { fitted({.family = "gamma", .head = head}, table); }, {"leave out family"}));
}

TEST(Notices, AllGoToTheCallerAndNoneToStandardError) {
  Table table = birds();
  table = Table({table.column("mass"), table.column("y"), {"id", Numbers(table.rows(), NAN)}});
  std::map<Notice::Kind, std::string> heard;
  const Notify listen = [&](const Notice& notice) { heard[notice.kind] += notice.text + "\n"; };
  ::testing::internal::CaptureStderr();
  Estimator(brief({.components = 0})).fit(table, {.progress = true, .notify = listen});
  cross_validate(brief(), table, {.folds = 2, .progress = true, .notify = listen});
  EXPECT_EQ(::testing::internal::GetCapturedStderr(), "");
  EXPECT_TRUE(contains(heard[Notice::Kind::info], {"\"mass\": a number", "Trying 4", "epoch 3/3", "Fitting fold"}));
  EXPECT_TRUE(contains(heard[Notice::Kind::note], {"left out \"id\""}));
}

TEST(Options, EachIsDescribedOnceAndHeldToItsLimits) {
  std::set<std::string_view> names;
  for (const OptionDescription& option : describe_options()) EXPECT_TRUE(names.insert(option.name).second);
  const auto refuses = [](EstimatorOptions options, const char* message) {
    options.targets = {"y"};
    return throws<ArgumentError>([&] { validate(options); }, {message});
  };
  EXPECT_TRUE(refuses({.components = 10'001}, "components is 10001; it must be between 1 and 10000, or 0"));
  EXPECT_TRUE(refuses({.hidden = {8, 0}}, "hidden is 0; it must be between 1 and 16384"));
  EXPECT_TRUE(refuses({.learning_rate = NAN}, "learning_rate is nan; it must be positive and finite"));
  EXPECT_TRUE(refuses({.validation_split = 1}, "validation_split is 1; it must be at least 0 and below 1"));
}

TEST(PredictionTable, HoldsWhatTheDistributionSays) {
  const Estimator estimator = fitted({.conformal = 0.3});
  const Table table = birds(5);
  const Predictions predictions =
      predict_table(estimator, table, {.quantiles = {0.25}, .intervals = {0.8}, .carry = {"kind"}});
  EXPECT_EQ(predictions.column("y_q0.25").numbers, estimator.predict(table).quantile(0.25).values());
  EXPECT_EQ(predictions.column("y_low0.8").numbers, estimator.conformal_interval(table, 0.8).low.values());
  EXPECT_TRUE(to_csv(predictions).starts_with("kind,y_mean,y_stddev,y_q0.25,y_low0.8,y_high0.8\nb,"));
  EXPECT_TRUE(throws<ArgumentError>([&] { predictions.column("y_q0.5"); }, {"\"y_q0.25\""}));
  const Evaluation scores = estimator.evaluate(birds());
  EXPECT_EQ(scores.targets.at(0).name, "y");
  EXPECT_NEAR(scores.targets[0].conformal_intervals.at(1).coverage, 0.8, 0.12);
}

TEST(PredictionTable, CsvKeepsTextsAsTextsAndCountsAsDigits) {
  const Predictions table{2, {{"=n", {100000, NAN}}, {.name = "t", .texts = {"=1+1", "-5"}}}};
  EXPECT_EQ(to_csv(table), "'=n,t\n100000,'=1+1\n,-5\n");
}

}  // namespace
}  // namespace mixden::test
