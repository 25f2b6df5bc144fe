// Each table is simulated, so the right answer is known.
#include <algorithm>
#include <cmath>

#include "data/column_code.hpp"
#include "estimator/widening.hpp"
#include "support/checks.hpp"
#include "support/files.hpp"
#include "support/models.hpp"

namespace mixden::test {
namespace {

using Numbers = std::vector<double>;
using Words = std::vector<std::string>;

EstimatorOptions quick(EstimatorOptions options) {
  options.components = 1;
  options.hidden = {16};
  options.epochs = 25;
  return options;
}

template <class Draw>
auto drawn(std::size_t rows, Draw draw) {
  std::vector<decltype(draw(rows))> values(rows);
  for (std::size_t row = 0; row < rows; ++row) values[row] = draw(row);
  return values;
}

class Columns : public ::testing::Test {
 protected:
  static constexpr std::size_t rows = 4000;

  Estimator reloaded(const Estimator& estimator) const {
    estimator.save(folder / "m.h5");
    return Estimator::load(folder / "m.h5");
  }

  EstimatorRun listening() {
    return {.notify = [this](const std::string& line) { heard += line + "\n"; }};
  }

  Generator random{5};
  Numbers x = drawn(rows, [&](std::size_t) { return 2 * random.uniform() - 1; });
  Table middle{{{"x", {0.0}}}};
  Folder folder;
  std::string heard;
};

TEST_F(Columns, CategoriesAndMissingCellsTellTheModelSomething) {
  const Words kind = drawn(rows, [](std::size_t row) { return std::string(row % 2 == 0 ? "low" : "high"); });
  for (std::size_t row = 0; row < rows; row += 3) x[row] = -999;
  const Numbers y =
      drawn(rows, [&](std::size_t row) { return (row % 2 == 0 ? 0 : 4) + (row % 3 == 0 ? 10 : 0) + random.normal(); });
  Estimator estimator(quick({.targets = {"y"}, .missing = {"-999"}}));
  estimator.fit(Table({{"x", x}, {.name = "kind", .texts = kind}, {"y", y}}), listening());
  EXPECT_TRUE(contains(heard, {"\"kind\": 2 categories", "\"x\" is missing in 1334 row(s)"}));

  const Table fresh({{.name = "Kind", .texts = {"low", "high", "low", "low", "new"}}, {"x", {0, 0, NAN, -999, 0}}});
  const Estimator loaded = reloaded(estimator);
  const Numbers means = loaded.predict(fresh).mean().values();
  for (const auto& [row, expected] : {std::pair{0, 0}, {1, 4}, {2, 10}, {3, 10}})
    EXPECT_NEAR(means[row], expected, 0.4);
  EXPECT_GT(means[4], means[0]);
  EXPECT_LT(means[4], means[1]);
  EXPECT_TRUE(contains(loaded.notes(fresh)[0], {"unseen", "\"new\""}));
}

TEST_F(Columns, OneModelPredictsACountAnAngleAClassAndALargeNumber) {
  const Tensor input = Tensor::per_row(x);
  const Numbers count = Poisson(exp(1.5 + input)).sample(random).values();
  const Numbers angle = VonMises(1.0 + input, 8.0).sample(random).values();
  const Words kind = drawn(rows, [&](std::size_t) { return std::string(random.uniform() < 0.8 ? "cat" : "dog"); });
  const Numbers time = drawn(rows, [&](std::size_t) { return 1.7e9 + 3 * random.normal(); });
  const Table table({{"x", x}, {"count", count}, {"angle", angle}, {.name = "kind", .texts = kind}, {"time", time}});
  Estimator estimator(
      quick({.targets = {"count", "angle", "kind", "time"}, .family = "poisson,von_mises,categorical,normal"}));
  estimator.fit(table);

  const Estimator loaded = reloaded(estimator);
  EXPECT_EQ(loaded.classes(2), (Words{"cat", "dog"}));
  const Tensor truth = Poisson(exp(1.5 + input)).log_prob(count) + VonMises(1.0 + input, 8.0).log_prob(angle) +
                       Normal(1.7e9, 3.0).log_prob(time);
  const double class_entropy = -0.8 * std::log(0.8) - 0.2 * std::log(0.2);
  EXPECT_NEAR(loaded.score(table), Scaling::of(truth).mean[0] - class_entropy, 0.05);
  EXPECT_NEAR(loaded.predict(middle).marginal(3).mean().item(), 1.7e9, 0.4);
  EXPECT_NEAR(loaded.evaluate(table).targets[2].accuracy.value(), 0.8, 0.03);
}

TEST_F(Columns, ALoneClassTargetGetsOneComponent) {
  const Words kind = drawn(rows, [](std::size_t row) { return std::string(row % 4 == 0 ? "cat" : "dog"); });
  const Table table({{"x", x}, {.name = "kind", .texts = kind}});
  for (const int components : {5, 0}) {
    Estimator estimator({.targets = {"kind"}, .components = components, .hidden = {4}, .epochs = 10});
    estimator.fit(table);
    EXPECT_EQ(estimator.chosen().components, 1);
    EXPECT_TRUE(estimator.candidates().empty());
    EXPECT_NEAR(estimator.score(table), 0.25 * std::log(0.25) + 0.75 * std::log(0.75), 0.01);
  }
}

TEST_F(Columns, WithoutASearchAnAutomaticFamilyStillSuitsClasses) {
  Estimator estimator({.targets = {"y", "kind"}, .family = "auto"});
  estimator.partial_fit(Table({{"x", {1, 2, 3}}, {"y", {1, 2.5, 3}}, {.name = "kind", .texts = {"a", "b", "a"}}}));
  EXPECT_EQ(reloaded(estimator).chosen().family, "normal,categorical");
}

TEST_F(Columns, MoreRowsMustSuitTheFamilyThatASearchChose) {
  const Numbers y = drawn(rows, [&](std::size_t) { return std::exp(random.normal()); });
  Estimator estimator({.targets = {"y"}, .family = "auto", .components = 1, .hidden = {4}, .epochs = 3});
  estimator.fit(Table({{"x", x}, {"y", y}}));
  EXPECT_TRUE(throws<DataError>([&] { estimator.partial_fit(Table({{"x", {0, 0}}, {"y", {1, -1}}})); },
                                {"row 1", "\"y\" is -1", "log_normal"}));
  estimator.partial_fit(Table({{"x", {0, 0}}, {"y", {1, 2}}}));
  EXPECT_EQ(estimator.options().family, "auto");
}

TEST_F(Columns, AClassThatOnlyHeldOutRowsHaveCanBeScored) {
  const Table table({{"x", {1, 5, 2, 4, 3, 0}}, {.name = "kind", .texts = {"a", "b", "a", "b", "rare", ""}}});
  const EstimatorOptions options{.targets = {"kind"}, .epochs = 1};
  const Evaluation scores = cross_validate(options, table).scores;
  EXPECT_EQ(scores.rows, 5);
  EXPECT_TRUE(std::isfinite(scores.nll));
  EXPECT_TRUE(contains(to_string(scores), {"left out 1 of 6 rows"}));

  Estimator estimator(options);
  estimator.fit(table.select({0, 1, 2, 3}), {.validation = &table});
  EXPECT_EQ(estimator.classes(), (Words{"a", "b", "rare"}));
}

TEST_F(Columns, RowsWithNaCountOnlyWhereItIsAClass) {
  struct Blocks final : TableSource {
    std::optional<Table> next() override {
      if (done == labels.size()) return std::nullopt;
      return Table({{"x", {1, 2}}, {.name = "region", .texts = Words(2, labels[done++])}});
    }
    Words labels;
    std::size_t done = 0;
  };
  const auto fitted = [&](const Words& labels, const Words& not_missing) {
    Blocks source;
    source.labels = labels;
    Estimator estimator({.targets = {"region"}, .epochs = 1, .not_missing = not_missing});
    EstimatorRun run = listening();
    run.memory_bytes = 1;
    estimator.fit(source, run);
    return reloaded(estimator);
  };
  const Estimator regions = fitted({"NA", "EU", "AS"}, {});
  EXPECT_EQ(regions.classes(), (Words{"AS", "EU", "NA"}));
  const Table american({{"x", {1}}, {.name = "region", .texts = {"NA"}}});
  EXPECT_NEAR(regions.score(american), regions.predict(american).log_prob(2.0).item(), 1e-5);
  EXPECT_EQ(fitted({"NA", "EU", "Asia"}, {"NA"}).classes(), (Words{"Asia", "EU", "NA"}));
  EXPECT_EQ(fitted({"NA", "EU", "Asia"}, {}).classes(), (Words{"Asia", "EU"}));
  EXPECT_TRUE(contains(heard, {"left out 2 of 6 rows"}));
}

TEST_F(Columns, TheMarksThatTheReaderWasToldAreRememberedAndFoundInFloat32) {
  Estimator estimator({.targets = {"y"}, .epochs = 1});
  const Table table = read_table(folder.write("t.csv", "x,y\n1,0\n3,1\n-999.9,2\n"), {.missing = {"-999.9"}});
  estimator.fit(table, {.validation = &table});
  EXPECT_EQ(reloaded(estimator).inputs(Table({{"x", {-999.9, -999.9F}}})).values(), Numbers(2, detail::gap_mark));
}

TEST_F(Columns, AFamilyMustSuitItsTarget) {
  const Table table({{"x", {1, 2, 3}}, {"n", {1, 2.5, 3}}, {.name = "kind", .texts = {"a", "b", "a"}}});
  const auto fit_with = [&](const Words& targets, const std::string& family) {
    Estimator({.targets = targets, .family = family, .epochs = 1}).fit(table);
  };
  EXPECT_TRUE(throws([&] { fit_with({"kind", "n"}, "poisson"); }, {"row 1", "\"n\" is 2.5", "poisson"}));
  EXPECT_TRUE(throws([&] { fit_with({"kind"}, "gamma"); }, {"\"kind\" holds classes", "gamma"}));
  EXPECT_TRUE(throws([&] { fit_with({"n"}, "gamma,normal"); }, {"2 families", "1 target"}));
  EXPECT_TRUE(throws([&] { fit_with({"n", "x"}, "gamma,dirichlet"); }, {"\"dirichlet\" is for all targets"}));
}

TEST_F(Columns, AMissingTargetIsMarginalisedAndARowWithoutAnyIsCounted) {
  const Numbers a = drawn(rows, [&](std::size_t) { return random.normal(); });
  // Only small values of `a` have their `b` recorded, so dropping the other rows would put the mean of `b` near −0.7.
  const Numbers b = drawn(rows, [&](std::size_t row) { return a[row] < 0.2 ? a[row] + 0.3 * random.normal() : NAN; });
  Table table({{"x", x}, {"a", a}, {"b", b}});
  table.append(Table({{"x", {0, 0}}, {"a", {NAN, NAN}}, {"b", {NAN, NAN}}}));
  Estimator estimator(quick({.targets = {"a", "b"}}));
  estimator.fit(table, listening());
  EXPECT_TRUE(contains(heard, {"left out 2 of 4002 rows", "\"b\" is missing"}));
  EXPECT_NEAR(estimator.predict(middle).mean().at(0, 1), 0, 0.15);
  const Table half({{"x", {0.0}}, {"a", {1.0}}, {"b", {NAN}}});
  EXPECT_NEAR(estimator.score(half), estimator.predict(middle).marginal(0).log_prob(1.0).item(), 1e-5);
  const Evaluation scores = estimator.evaluate(table);
  EXPECT_EQ(scores.rows, rows);
  EXPECT_TRUE(contains(scores.notes.back(), {"left out 2 of 4002 rows"}));
}

TEST_F(Columns, WeightsShiftTheFitAndAreNoFeature) {
  const Numbers y = drawn(rows, [&](std::size_t row) { return (row % 2 == 0 ? 0 : 4) + random.normal(); });
  Numbers w = drawn(rows, [](std::size_t row) { return row % 2 == 0 ? 1.0 : 3.0; });
  Estimator estimator(quick({.targets = {"y"}, .weight = "w"}));
  estimator.fit(Table({{"x", x}, {"w", w}, {"y", y}}));
  EXPECT_NEAR(estimator.predict(middle).mean().item(), 3, 0.25);
  const Evaluation scores = estimator.evaluate(Table({{"x", {0, 0}}, {"w", {1, 9}}, {"y", {0, 4}}}));
  const Distribution prediction = estimator.predict(middle);
  const double at_0 = prediction.log_prob(0.0).item();
  const double at_4 = prediction.log_prob(4.0).item();
  EXPECT_NEAR(scores.nll, -(at_0 + 9 * at_4) / 10, 1e-5);
  EXPECT_TRUE(contains(scores.notes.at(0), {"weighted by \"w\""}));
  EXPECT_NEAR(estimator.score(Table({{"x", {0, 0}}, {"w", {1, 9}}, {"y", {0, 4}}})), (at_0 + 9 * at_4) / 10, 1e-5);
  EXPECT_NEAR(estimator.score(Table({{"x", {0, 0}}, {"y", {0, 4}}})), (at_0 + at_4) / 2, 1e-5);
  w[7] = -1;
  EXPECT_TRUE(
      throws([&] { estimator.fit(Table({{"x", x}, {"w", w}, {"y", y}})); }, {"row 7, column \"w\"", "at least 0"}));
}

TEST_F(Columns, CensoredRowsCountWithTheirProbability) {
  const Numbers truth = drawn(rows, [&](std::size_t) { return 5 + random.normal(); });
  const auto mapped = [&](auto map) { return drawn(rows, [&](std::size_t row) -> double { return map(truth[row]); }); };
  const Table clipped({{"x", x},
                       {"y", mapped([](double y) { return std::clamp(y, 4.0, 5.3); })},
                       {"above", mapped([](double y) { return y > 5.3; })},
                       {"below", mapped([](double y) { return y < 4; })}});
  const Table binned({{"x", x},
                      {"y", mapped([](double y) { return std::min(std::floor(y), 6.0); })},
                      {"top", mapped([](double y) { return y < 6 ? std::floor(y) + 1 : NAN; })}});

  Estimator flags(quick({.targets = {"y"}, .right_censored = {"above"}, .left_censored = {"below"}}));
  flags.fit(clipped);
  Estimator bounds(quick({.targets = {"y"}, .upper_bound = {"top"}}));
  bounds.fit(binned);
  for (const Estimator* estimator : {&flags, &bounds}) {
    EXPECT_NEAR(estimator->predict(middle).mean().item(), 5, 0.15);
    EXPECT_NEAR(estimator->predict(middle).stddev().item(), 1, 0.15);
  }
  EXPECT_TRUE(contains(flags.evaluate(clipped).notes.back(), {"censored", "biased"}));
  Estimator chooser({.targets = {"y"}, .family = "auto", .components = 1, .epochs = 1, .upper_bound = {"top"}});
  chooser.fit(binned);
  for (const Candidate& tried : chooser.candidates()) EXPECT_NE(tried.family, "poisson");
  const Table tail({{"x", {0.0}}, {"y", {6.0}}, {.name = "above", .texts = {"TRUE"}}, {"below", {0.0}}});
  EXPECT_NEAR(reloaded(flags).score(tail), std::log(1 - flags.predict(middle).cdf(6.0).item()), 1e-4);
}

TEST_F(Columns, AValidationTableIsScoredAndTeachesTheEncoderNothing) {
  const Table table({{"x", x}, {"y", drawn(rows, [&](std::size_t) { return random.normal(); })}});
  const Table validation({{"x", {NAN, 1000}}, {"y", {0.5, -1}}});
  Estimator estimator({.targets = {"y"}, .epochs = 1});
  const History history = estimator.fit(table, {.validation = &validation});
  detail::set_widening(estimator.model(), 1);
  EXPECT_NEAR(history["val_loss"][0] / -estimator.score(validation), 1, 1e-4);
  EXPECT_TRUE(contains(estimator.notes(validation).at(0), {"outside its range"}));
}

/// Sorted by its target, with a class and a gap that only its last rows have.
class SortedSource final : public TableSource {
 public:
  explicit SortedSource(std::size_t block_rows) : block_rows_(block_rows) {}

  std::optional<Table> next() override {
    if (done_ == 6000) return std::nullopt;
    Table::Column x{"x"};
    Table::Column kind{"kind"};
    Table::Column y{"y"};
    for (; done_ < 6000 && x.values.size() < block_rows_; ++done_) {
      x.values.push_back(done_ == 5990 ? NAN : random_.normal());
      kind.texts.emplace_back(done_ == 5999 ? "rare" : done_ % 2 == 0 ? "even" : "odd");
      y.values.push_back(done_ == bad_row ? INFINITY : Normal(0.0, 1.0).quantile((done_ + 0.5) / 6000).item());
    }
    return Table({x, kind, y});
  }

  int bad_row = -1;

 private:
  std::size_t block_rows_;
  int done_ = 0;
  Generator random_{1};
};

TEST_F(Columns, ASourceBeyondMemoryTrainsWellAndResumesExactly) {
  const EstimatorOptions options{
      .targets = {"y", "kind"}, .components = 1, .hidden = {8}, .epochs = 4, .conformal = 0.1};
  const auto train = [&](std::size_t block_rows, std::int64_t stop, const std::string& from) {
    SortedSource source(block_rows);
    Estimator estimator(options);
    estimator.fit(
        source,
        {.callbacks = {StopAt(stop), Checkpoint(folder / "run.h5")}, .resume_from = from, .memory_bytes = 20'000});
    return estimator;
  };
  const Estimator straight = train(6000, -1, "");
  EXPECT_EQ(straight.classes(1), (Words{"even", "odd", "rare"}));
  const Distribution y = straight.predict(middle).marginal(0);
  EXPECT_NEAR(y.mean().item(), 0, 0.15);
  EXPECT_NEAR(y.stddev().item(), 1, 0.15);
  train(77, 100, "");
  EXPECT_EQ(weights_of(train(1000, -1, folder / "run.h5").model()), weights_of(straight.model()));

  SortedSource source(500);
  source.bad_row = 4321;
  EXPECT_TRUE(throws([&] { Estimator(options).fit(source, {.memory_bytes = 20'000}); }, {"row 4321, column \"y\""}));
}

TEST_F(Columns, ScoresDoNotDependOnASourcesBlocks) {
  SortedSource source(6000);
  const Table table = read_table(source);
  Estimator estimator({.targets = {"y"}, .epochs = 1});
  estimator.fit(table);
  SortedSource blocks(7);
  const Evaluation streamed = estimator.evaluate(blocks);
  EXPECT_EQ(streamed.rows, 6000);
  EXPECT_EQ(streamed.nll, -estimator.score(table));
}

}  // namespace
}  // namespace mixden::test
