#include <algorithm>
#include <numeric>
#include <random>

#include "forecast/series.hpp"
#include "mixden/checkpoint.hpp"

namespace mixden::test {
namespace {

using Numbers = std::vector<double>;

double mean_of(const Numbers& values) { return std::reduce(values.begin(), values.end()) / std::ssize(values); }

Table counts(int series, int steps, std::uint64_t seed = 1) {
  Generator random{seed};
  return panel(series, steps, [&](int id, int) { return std::poisson_distribution(0.3 + id % 10)(random); });
}

TEST(Forecaster, FindsEachSeriesLevelSeasonAndNoise) {
  Generator random{1};
  const auto size = [](int id) { return std::pow(10.0, id % 6 - 2); };
  const auto truth = [&](int id, int t) { return size(id) * (20 + 5 * std::sin(6.283185 * (t + id) / 12)); };
  const auto draw = [&](int id, int t) { return truth(id, t) + size(id) * random.normal(); };
  ForecasterOptions options = options_for(12, 12);
  options.season = 12;
  // The series that it forecasts are new to it.
  const Predictions result = fitted(options, panel(200, 96, draw))
                                 .forecast(panel(60, 96, draw), {.quantiles = {0.1, 0.9}, .intervals = {0.8}});
  ASSERT_EQ(result.rows, 60 * 12);
  EXPECT_TRUE(all_near(result.column("y_low0.8").numbers, result.column("y_q0.1").numbers, 1e-12));
  EXPECT_TRUE(all_near(result.column("y_high0.8").numbers, result.column("y_q0.9").numbers, 1e-12));
  Numbers errors, widths;
  for (int row = 0; row < 60 * 12; ++row) {
    const int id = row / 12;
    ASSERT_EQ(result.column("id").texts[row], std::to_string(id));
    ASSERT_EQ(result.column("t").numbers[row], 96 + row % 12);
    errors.push_back(std::pow((result.column("y_mean").numbers[row] - truth(id, 96 + row % 12)) / size(id), 2));
    widths.push_back((result.column("y_q0.9").numbers[row] - result.column("y_q0.1").numbers[row]) / size(id));
  }
  // The mean of a phase's eight values has a squared error of 1/8, and the last season one of 1.
  EXPECT_LT(mean_of(errors), 2.0 / 8);
  EXPECT_NEAR(mean_of(widths), 2 * 1.2816 * std::sqrt(1 + 1.0 / 8), 0.25);
}

TEST(Forecaster, TotalsAndPathsKeepTheDependenceOfAWalk) {
  Generator random{2};
  double level = 0;
  const Table walks = panel(300, 80, [&](int, int t) { return level = (t > 0 ? level : 0) + random.normal(); });
  // The default network and length, since a shorter run leaves the far tails too wide for a deviation.
  const Forecaster forecaster =
      fitted({.target = "y", .time = "t", .series = "id", .horizon = 8, .ensemble = 1}, walks);
  const Table some = walks.subrows(0, 80 * 40);
  // The variance of the sum of a walk's next 8 values is 1² + 2² + … + 8². Independent steps would give 36.
  const Predictions totals = forecaster.forecast(some, {.total = true});
  EXPECT_NEAR(mean_of(totals.column("y_stddev").numbers) / std::sqrt(204), 1, 0.15);
  const Numbers paths = forecaster.forecast(some, {.paths = 50}).column("y").numbers;
  ASSERT_EQ(paths.size(), 40 * 50 * 8);
  Numbers steps;
  for (std::size_t k = 7; k < paths.size(); k += 8) steps.push_back(std::abs(paths[k] - paths[k - 1]));
  // The mean size of a standard normal. For independent steps it would be 3.1.
  EXPECT_NEAR(mean_of(steps), 0.798, 0.2);

  const Numbers sums = forecaster.forecast(some, {.paths = 50, .total = true}).column("y").numbers;
  EXPECT_NEAR(sums.at(1), std::reduce(paths.begin() + 8, paths.begin() + 16), 1e-9);
}

TEST(Forecaster, CountsStayWholeAndNeverNegative) {
  const Table table = counts(200, 60);
  const Forecaster forecaster = fitted(options_for(6, 8), table);
  const auto is_count = [](double value) { return value >= 0 && value == std::floor(value); };
  const Predictions steps = forecaster.forecast(table, {{0.001, 0.5, 0.999}});
  const Predictions totals =
      forecaster.forecast(table.subrows(0, 600), {.quantiles = {0.001, 0.5, 0.999}, .total = true});
  for (const char* name : {"y_q0.001", "y_q0.5", "y_q0.999"}) {
    EXPECT_TRUE(std::ranges::all_of(steps.column(name).numbers, is_count));
    EXPECT_TRUE(std::ranges::all_of(totals.column(name).numbers, is_count));
  }
  EXPECT_TRUE(std::ranges::all_of(forecaster.forecast(table, {.paths = 5}).column("y").numbers, is_count));
  EXPECT_NEAR(mean_of(steps.column("y_mean").numbers), 4.8, 0.2);
}

TEST(Forecaster, UsesAKnownColumnAheadAndOthersOnlyInThePast) {
  Generator random{3};
  Table::Column offer{"offer"}, lead{"lead"};
  const Table values = panel(100, 104, [&](int, int t) {
    const bool offers = random.uniform() < 0.3;
    offer.texts.emplace_back(offers ? "yes" : "no");
    lead.values.push_back(random.normal());
    const double led = t >= 2 ? lead.values[lead.values.size() - 3] : 0;
    return t < 100 ? 50 + (offers ? 6 : 0) + 3 * led + random.normal() : NAN;
  });
  const Table table = with_column(with_column(values, offer), lead);
  ForecasterOptions options = options_for(4, 20);
  options.known = {"offer"};
  const Forecaster forecaster = fitted(options, table);
  const Predictions result = forecaster.forecast(table);
  ASSERT_EQ(result.rows, 400);
  Numbers errors;
  for (std::size_t row = 0; row < 400; ++row) {
    const std::size_t at = row / 4 * 104 + 100 + row % 4;
    const double expected = 50 + (offer.texts[at] == "yes" ? 6 : 0) + (row % 4 < 2 ? 3 * lead.values[at - 2] : 0);
    errors.push_back(std::pow(result.column("y_mean").numbers[row] - expected, 2));
  }
  // Without the offers it would be 7.6 more, and without the lead 4.5.
  EXPECT_LT(mean_of(errors), 1.5);
  EXPECT_TRUE(
      throws<DataError>([&] { forecaster.forecast(table.subrows(0, 103)); }, {"\"0\"", "no row for 103", "offer"}));
  EXPECT_EQ(forecaster.forecast(table.subrows(0, 103), {.horizon = 3}).rows, 3);
}

TEST(Forecaster, NothingAfterTheStartReachesAForecast) {
  const auto table = [](double change) {
    Generator random{4};
    Table::Column other{"other"}, kind{"kind"}, price{"price"};
    const Table values = panel(12, 60, [&](int id, int t) {
      const double later = t >= 48 ? change : 0;
      other.values.push_back(random.normal() + later);
      kind.texts.emplace_back(later != 0 ? "new" : id % 2 == 0 ? "a" : "b");
      price.values.push_back(random.uniform() + (t >= 54 ? change : 0));
      // The change also makes the counts fractions, and negative.
      return std::round(10 * random.uniform()) + id + later;
    });
    return with_column(with_column(with_column(values, other), kind), price);
  };
  ForecasterOptions options = quick(6);
  options.known = {"price"};
  const Backtest before = backtest(options, table(0), {.windows = 2});
  const Backtest after = backtest(options, table(-1000.5), {.windows = 2});
  for (const char* name : {"y_mean", "y_stddev", "y_q0.1", "y_q0.9"}) {
    const Numbers& a = before.forecasts.column(name).numbers;
    const Numbers& b = after.forecasts.column(name).numbers;
    ASSERT_EQ(a.size(), 2 * 12 * 6);
    EXPECT_EQ(Numbers(a.begin(), a.begin() + 72), Numbers(b.begin(), b.begin() + 72));
    // The second window has seen the change.
    EXPECT_NE(a.back(), b.back());
  }

  // Likewise for a table that ends in rows for the future, with other columns filled in.
  const auto forecast = [&](double change) {
    Table::Column y = table(0).column("y");
    for (std::size_t row = 0; row < y.values.size(); ++row) y.values[row] = row % 60 < 48 ? y.values[row] : NAN;
    const Table planned = with_column(table(change), y);
    return to_csv(fitted(options, planned).forecast(planned, {.total = true}));
  };
  EXPECT_EQ(forecast(0), forecast(-1000.5));
}

TEST(Forecaster, TakesGapsAndShortConstantAndEmptySeries) {
  Generator random{5};
  const Forecaster forecaster =
      fitted(options_for(3, 8), panel(100, 60, [&](int id, int) { return (10 + id) * (1 + 0.1 * random.normal()); }));
  std::string text = "id,t,y\none,39,500.5\nOne,39,1\nempty,39,\nNA,38,3.5\nNA,39,3.25\n";
  for (int t = 0; t < 40; ++t) {
    text += fmt::format("constant,{0},7.5\nzero,{0},0\n", t);
    if (t % 4 != 1) text += fmt::format("gaps,{},{}\n", t, t > 37 || t == 10 ? "" : std::to_string(100.5 + t % 3));
  }
  std::string notes;
  const Predictions result = forecaster.forecast(
      table_of(text), {.quantiles = {0.1, 0.5, 0.9}, .notify = [&](const Notice& notice) { notes += notice.text; }});
  const auto at = [&](const std::string& series, const std::string& name) {
    const std::vector<std::string>& names = result.column("id").texts;
    return result.column(name).numbers.at(std::ranges::find(names, series) - names.begin());
  };
  for (const char* series : {"one", "empty", "NA", "constant", "zero", "gaps"}) EXPECT_EQ(at(series, "t"), 40);
  EXPECT_NEAR(at("constant", "y_q0.5"), 7.5, 0.1);
  EXPECT_EQ(at("zero", "y_q0.5"), 0);
  EXPECT_NEAR(at("gaps", "y_q0.5"), 101.5, 2);
  EXPECT_LT(at("one", "y_q0.1"), 480);
  EXPECT_GT(at("one", "y_q0.9"), 520);
  // The series of the fit had levels from 10 to 110.
  EXPECT_LT(at("empty", "y_q0.1"), 45);
  EXPECT_GT(at("empty", "y_q0.9"), 80);
  EXPECT_TRUE(contains(notes, {"\"empty\"", "no value yet", "10 of the 125 steps of 1 have no row",
                               "\"One\" and \"one\" count as two series"}));
}

TEST(Forecaster, TheOrderOfRowsAndTheThreadsChangeNothing) {
  const Table table = counts(12, 30);
  std::vector<std::size_t> rows(table.rows());
  std::iota(rows.begin(), rows.end(), 0);
  std::ranges::shuffle(rows, Generator{6});
  Forecaster shuffled(quick(4));
  shuffled.fit(table.select(rows), {.threads = 2});
  EXPECT_EQ(to_csv(shuffled.forecast(table.select(rows), {.paths = 2})),
            to_csv(fitted(quick(4), table).forecast(table, {.paths = 2})));
}

struct SaveAt final : Callback {
  explicit SaveAt(std::string file) : path(std::move(file)) {}
  void on_step_end(Training& training) override {
    if (training.step() == 40) save(path, training.model());
  }
  std::string path;
};

TEST(Forecaster, SavesLoadsAndResumesToTheSameBits) {
  const Folder folder;
  const Table table = counts(12, 30);
  ForecasterOptions options = quick(4);
  options.ensemble = 2;
  Forecaster whole(options);
  whole.fit(table, {.callbacks = {SaveAt(folder / "run.h5")}, .threads = 1});
  whole.save(folder / "whole.h5");
  const std::string expected = to_csv(whole.forecast(table, {.total = true}));
  EXPECT_EQ(to_csv(Forecaster::load(folder / "whole.h5").forecast(table, {.total = true})), expected);

  const EstimatorRun resume{
      .callbacks = {SaveAt(folder / "unused.h5")}, .resume_from = folder / "run.h5", .threads = 1};
  Forecaster resumed(options);
  resumed.fit(table, resume);
  resumed.save(folder / "resumed.h5");
  EXPECT_TRUE(read_file(folder / "resumed.h5") == read_file(folder / "whole.h5"));
  EXPECT_FALSE(std::filesystem::exists(folder / "unused.h5"));
  EXPECT_TRUE(throws<FileError>([&] { resumed.fit(counts(12, 30, 2), resume); }, {"other data"}));
  options.epochs = 2;
  EXPECT_TRUE(throws<FileError>([&] { Forecaster(options).fit(table, resume); }, {"other options"}));
  EXPECT_TRUE(throws<FileError>([&] { Estimator::load(folder / "whole.h5"); }, {"forecaster"}));
}

TEST(Forecaster, RefusesWhatCannotServe) {
  const Table table = counts(3, 10);
  const auto fit_with = [&](const auto& change) {
    return [&table, change] {
      ForecasterOptions options = quick(2);
      change(options);
      fitted(options, table);
    };
  };
  EXPECT_TRUE(throws<ArgumentError>(fit_with([](auto& o) { o.horizon = 0; }), {"horizon"}));
  EXPECT_TRUE(throws<ArgumentError>(fit_with([](auto& o) { o.ensemble = 101; }), {"ensemble", "100"}));
  EXPECT_TRUE(throws<ArgumentError>(fit_with([](auto& o) { o.ignore = {"y"}; }), {"\"y\" is named twice"}));
  EXPECT_TRUE(throws<ArgumentError>(fit_with([](auto& o) { o.not_missing = {"red"}; }), {"not_missing", "red"}));
  EXPECT_TRUE(throws<DataError>(fit_with([](auto& o) { o.series.clear(); }), {"twice", "--series"}));
  EXPECT_TRUE(throws<DataError>(fit_with([](auto& o) { o.known = {"y"}; }), {"\"y\"", "only one of"}));
  EXPECT_TRUE(throws<DataError>(fit_with([](auto& o) { o.known = {"price"}; }), {"price"}));
  EXPECT_TRUE(throws<DataError>([] { fitted(quick(1), table_of("id,t,y\na,1,\na,2,\n")); }, {"no rows with a value"}));
  EXPECT_TRUE(throws<DataError>([] { fitted(quick(1), table_of("id,t,y\na,1,1\na,2,many\n")); }, {"line 3", "many"}));
  EXPECT_TRUE(throws<DataError>([] { fitted(quick(1), table_of("id,t,y\na,1,1\n,2,2\n")); }, {"line 3", "no series"}));
  EXPECT_TRUE(throws<ArgumentError>([&] { Forecaster(quick(2)).forecast(table); }, {"not been fitted"}));
  EXPECT_TRUE(
      throws<ArgumentError>([&] { fitted(quick(2), table).forecast(table, {.horizon = 3}); }, {"at most the 2"}));
}

}  // namespace
}  // namespace mixden::test
