#include <algorithm>
#include <cmath>

#include "layers/model.hpp"
#include "support/checks.hpp"
#include "support/files.hpp"
#include "support/models.hpp"

namespace mixden::test {
namespace {

Table table_of(const Forked& data) { return Table({{"x", data.x}, {"y", data.y}}); }

TEST(Estimator, FindsBothBranchesOfAFork) {
  Estimator estimator({.targets = {"y"}});
  estimator.fit(table_of(Forked(2000)));
  const Forked unseen(2000, 2);
  const Tensor x = Tensor::per_row(unseen.x);
  const MixtureSameFamily truth(Categorical::from_probs({0.5, 0.5}), Normal(concatenate({x, -x}), 0.1));
  const Tensor best = truth.log_prob(unseen.y);
  // A single normal falls short by more than 0.4.
  EXPECT_NEAR(estimator.score(table_of(unseen)), Scaling::of(best).mean[0], 0.05);
  EXPECT_TRUE(estimator.warnings().empty());
}

TEST(Estimator, AFloat32NetworkLearnsTargetsAndFeaturesFarFromZero) {
  Forked data(4000);
  Generator generator{3};
  for (double& y : data.y) y = 1.7e9 + generator.normal();
  for (double& x : data.x) x += 1.7e9;
  Estimator estimator({.targets = {"y"}, .hidden = {16}, .ensemble = 1});
  estimator.fit(table_of(data));
  EXPECT_EQ(estimator.model().parameter("head/kernel").dtype(), float32);
  EXPECT_NEAR(-estimator.score(table_of(data)), 1.4189, 5 * std::sqrt(0.5 / 4000));
  for (const double mean : estimator.predict(Table({{"x", {1.7e9 - 0.5, 1.7e9, 1.7e9 + 0.5}}})).mean().values())
    EXPECT_NEAR(mean, 1.7e9, 0.1);
}

TEST(Estimator, TiedTargetsReachTheScaleFloorAndGetAWarning) {
  for (const int every : {1, 2}) {
    Forked data(1000);
    for (std::size_t row = 0; row < data.y.size(); row += every) data.y[row] = 0.3;
    Estimator estimator({.targets = {"y"}, .family = "normal", .hidden = {16}, .ensemble = 1});
    estimator.fit(table_of(data));
    ASSERT_FALSE(estimator.warnings().empty());
    EXPECT_TRUE(contains(estimator.warnings().back(),
                         {"\"y\"", every == 1 ? "reached the scale floor" : "50% of the values", "scale floor"}));
    // A thousandth of the quartiles' deviation, which is 1 for a constant.
    std::ranges::sort(data.y);
    const double floor = 1e-3 * (every == 1 ? 1 : (data.y[750] - data.y[250]) / 1.35);
    EXPECT_LE(estimator.log_prob(Table({{"x", {0.5}}, {"y", {0.3}}})).item(),
              Normal(0.0, floor).log_prob(0.0).item() + 1e-6);
  }
}

TEST(Estimator, AFailedFitKeepsTheModelItHad) {
  Forked data(30);
  Estimator estimator({.targets = {"y"}, .epochs = 1});
  EXPECT_TRUE(throws([&] { estimator.predict(table_of(data)); }, {"not been fitted"}));
  estimator.fit(table_of(data));
  const std::vector<double> before = weights_of(estimator.model());
  data.x[4] = INFINITY;
  EXPECT_TRUE(throws<DataError>([&] { estimator.fit(table_of(data)); }, {"row 4, column \"x\"", "inf"}));
  EXPECT_EQ(weights_of(estimator.model()), before);
}

TEST(Estimator, AFileLoadsWithTheDefaultsOfOptionsThatItLacks) {
  const Folder folder;
  const Table table = table_of(Forked(30));
  Estimator estimator({.targets = {"y"}, .epochs = 1});
  estimator.fit(table);
  Model model = estimator.model().clone();
  const std::string options = R"({"targets": ["y"], "features": ["x"], "seed": 7, "from_a_later_version": 1})";
  model.body().entries.insert_or_assign(".estimator", detail::Entry{options, true});
  save(folder / "m.h5", model);

  const Estimator loaded = Estimator::load(folder / "m.h5");
  EXPECT_EQ(loaded.options().seed, 7);
  EXPECT_EQ(loaded.options().components, enough_components);
  EXPECT_EQ(loaded.score(table), estimator.score(table));
}

struct Counter final : Callback {
  void on_epoch_end(Training&) override { ++epochs; }
  void track(Tracker& tracker) override { tracker("epochs", epochs); }

  int epochs = 0;
};

int count_of(const Estimator& estimator) { return dynamic_cast<Counter&>(*estimator.callbacks()[0]).epochs; }

TEST(Estimator, ACopyALoadedOneAndTheOriginalGoOnAlikeAndApart) {
  const Folder folder;
  const Table table = table_of(Forked(60));
  Estimator original(
      {.targets = {"y"}, .epochs = 2},
      {Counter(), ReduceOnPlateau({.factor = 0.3, .patience = 1, .min_delta = 9}), CsvLogger(folder / "log.csv")});
  original.fit(table);
  original.save(folder / "m.h5");
  Estimator copy = original;
  Estimator loaded = Estimator::load(folder / "m.h5");

  EXPECT_EQ(original.partial_fit(table, 3).epochs(), 5);
  EXPECT_EQ(count_of(original), 5);
  EXPECT_EQ(count_of(copy), 2);
  EXPECT_NE(weights_of(copy.model()), weights_of(original.model()));
  const std::string log = read_file(folder / "log.csv");
  for (Estimator* other : {&copy, &loaded}) {
    std::filesystem::remove(folder / "log.csv");
    other->partial_fit(table, 3,
                       other == &loaded ? EstimatorRun{.callbacks = {CsvLogger(folder / "log.csv")}} : EstimatorRun());
    EXPECT_EQ(weights_of(other->model()), weights_of(original.model()));
    EXPECT_EQ(read_file(folder / "log.csv"), log);
  }
}

TEST(Estimator, AUsersCallbackIsCarriedAlongAndComesAliveThroughRestore) {
  const Folder folder;
  const Table table = table_of(Forked(10));
  Estimator original({.targets = {"y"}}, {Counter()});
  original.partial_fit(table, 3);
  original.save(folder / "m.h5");
  Estimator::load(folder / "m.h5").save(folder / "again.h5");
  EXPECT_TRUE(read_file(folder / "again.h5") == read_file(folder / "m.h5"));

  Estimator rebuilt({.targets = {"y"}}, {Counter()});
  rebuilt.restore(folder / "again.h5");
  EXPECT_EQ(rebuilt.partial_fit(table).epochs(), 4);
  EXPECT_EQ(count_of(rebuilt), 4);
}

std::vector<AnyCallback> writers(const std::filesystem::path& place) {
  return {CsvLogger(place / "log.csv"), TensorBoard(place / "board"), Checkpoint(place / "run.h5", {.keep_last = 2})};
}

TEST(Estimator, ALoadedOneWritesOnlyWhereTheCallerSays) {
  const Folder folder;
  const Folder first;
  const Table table = table_of(Forked(10));
  Estimator original({.targets = {"y"}}, writers(first.path()));
  original.partial_fit(table, 3);
  original.save(folder / "m.h5");
  EXPECT_EQ(read_file(folder / "m.h5").find(first.path().filename()), std::string::npos);

  std::filesystem::remove_all(first.path());
  Estimator loaded = Estimator::load(folder / "m.h5");
  loaded.partial_fit(table);
  EXPECT_FALSE(std::filesystem::exists(first.path()));
  ASSERT_EQ(loaded.warnings().size(), 3);
  EXPECT_TRUE(contains(loaded.warnings()[2], {"checkpoint wrote nothing"}));

  // The checkpoint still knows which of its files is the oldest.
  loaded.save(folder / "m.h5");
  const Folder second;
  const std::string oldest = second.write("run-00000002.h5", "");
  Estimator rebuilt({.targets = {"y"}}, writers(second.path()));
  rebuilt.restore(folder / "m.h5");
  rebuilt.partial_fit(table);
  EXPECT_TRUE(rebuilt.warnings().empty());
  EXPECT_EQ(std::ranges::count(read_file(second / "log.csv"), '\n'), 1 + 5);
  EXPECT_TRUE(std::filesystem::exists(second / "run-00000005.h5"));
  EXPECT_FALSE(std::filesystem::exists(oldest));
}

TEST(Estimator, ThePathsInAFileOfTheFirstReleaseAreNotPassedOn) {
  const Folder folder;
  const std::string old = source_file("tests/frozen/format_1/estimator.h5");
  ASSERT_NE(read_file(old).find("logs/"), std::string::npos);
  Estimator::load(old).save(folder / "estimator.h5");
  save(folder / "model.h5", load(old));
  for (const char* name : {"estimator.h5", "model.h5"})
    EXPECT_EQ(read_file(folder / name).find("logs/"), std::string::npos) << name;
}

TEST(Estimator, ANetworkThatNoMemoryHoldsIsRefusedBeforeItIsBuilt) {
  Estimator huge({.targets = {"y"}, .hidden = std::vector(20, 16'384), .ensemble = 100});
  EXPECT_TRUE(throws<ArgumentError>([&] { huge.fit(table_of(Forked(60))); }, {"not enough memory", "GB", "ensemble"}));
}

}  // namespace
}  // namespace mixden::test
