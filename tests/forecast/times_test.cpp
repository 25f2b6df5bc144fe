#include <chrono>

#include "forecast/series.hpp"
#include "forecast/study.hpp"
#include "forecast/window.hpp"

namespace mixden::test {
namespace {

using Texts = std::vector<std::string>;

Table one_series(const Texts& times) {
  std::string text = "id,t,y\n";
  for (int k = 0; const std::string& time : times) text += fmt::format("north,{},{}\n", time, k++);
  return table_of(text);
}

detail::StudiedSeries study(const Table& table, int horizon = 3, int season = 0) {
  ForecasterOptions options = quick(horizon);
  options.season = season;
  return detail::study_series(options, table, {nullptr, false});
}

Texts next_times(const Texts& times) {
  const Table table = one_series(times);
  const auto [design, all] = study(table);
  const detail::TimeColumn column(table, design.time);
  Texts next;
  for (int k = 0; k < 3; ++k) next.push_back(column.text(all[0].times[all[0].rows_end + k]));
  return next;
}

TEST(Times, FollowTheCalendar) {
  const std::vector<std::pair<Texts, Texts>> cases{
      {{"10", "15", "25", "30"}, {"35", "40", "45"}},
      {{"2023-09-01", "2023-10-01", "2023-11-01"}, {"2023-12-01", "2024-01-01", "2024-02-01"}},
      {{"2023-09-30", "2023-10-31", "2023-11-30"}, {"2023-12-31", "2024-01-31", "2024-02-29"}},
      {{"2022-12-30", "2023-01-30", "2023-02-28"}, {"2023-03-30", "2023-04-30", "2023-05-30"}},
      {{"2023-07-01", "2023-08-01", "2023-09-01"}, {"2023-10-01", "2023-11-01", "2023-12-01"}},
      {{"2023-03-31", "2023-06-30", "2023-09-30"}, {"2023-12-31", "2024-03-31", "2024-06-30"}},
      {{"2021-01-01", "2022-01-01", "2023-01-01"}, {"2024-01-01", "2025-01-01", "2026-01-01"}},
      {{"2023-10", "2023-11"}, {"2023-12", "2024-01", "2024-02"}},
      {{"202311", "202312", "202401"}, {"202402", "202403", "202404"}},
      {{"20240226", "20240227"}, {"20240228", "20240229", "20240301"}},
      {{"13/12/2023", "20/12/2023", "27/12/2023"}, {"2024-01-03", "2024-01-10", "2024-01-17"}},
      {{"2023-01-05", "2023-02-02", "2023-03-02"}, {"2023-03-30", "2023-04-27", "2023-05-25"}},
      {{"2024-01-05", "2024-01-08", "2024-01-09", "2024-01-10", "2024-01-11", "2024-01-12", "2024-01-15", "2024-01-16",
        "2024-01-17", "2024-01-18"},
       {"2024-01-19", "2024-01-22", "2024-01-23"}},
      {{"2024-01-01 23:15", "2024-01-01 23:30"}, {"2024-01-01 23:45:00", "2024-01-02 00:00:00", "2024-01-02 00:15:00"}},
      {{"1969-12-31T21:00:00Z", "1969-12-31T22:00:00Z"},
       {"1969-12-31T23:00:00Z", "1970-01-01T00:00:00Z", "1970-01-01T01:00:00Z"}},
  };
  for (const auto& [given, expected] : cases) EXPECT_EQ(next_times(given), expected);
}

TEST(Times, GoOnAcrossAChangeOfTheClocks) {
  EXPECT_EQ(next_times({"2023-10-29T01:00+02:00", "2023-10-29T02:00+02:00", "2023-10-29T02:00+01:00"})[0],
            "2023-10-29T03:00:00+01:00");
  EXPECT_EQ(next_times({"2024-03-30T00:00+01:00", "2024-03-31T00:00+01:00", "2024-04-01T00:00+02:00"})[0],
            "2024-04-02T00:00:00+02:00");
  EXPECT_EQ(next_times({"2024-03-29T23:00Z", "2024-03-30T23:00Z", "2024-03-31T22:00Z"})[0], "2024-04-01T22:00:00Z");
  EXPECT_EQ(next_times({"2024-03-30T18:00+01:00", "2024-03-31T00:00+01:00", "2024-03-31T06:00+02:00",
                        "2024-03-31T12:00+02:00"})[0],
            "2024-03-31T18:00:00+02:00");
}

TEST(Times, ASeasonFollowsTheClockOnTheWall) {
  // Only 08:00 sells. The clocks go forward on the tenth day, and the past ends at 05:00 of that day.
  std::string text = "id,t,y\n";
  for (int hour = 0; hour < 9 * 24 + 6; ++hour) {
    if (hour == 9 * 24 + 2) continue;
    text += fmt::format("a,2024-03-{}T{:02}:00+0{}:00,{}\n", 22 + hour / 24, hour % 24, hour > 9 * 24 + 2 ? 2 : 1,
                        hour % 24 == 8 ? 100 : 0);
  }
  const auto [design, all] = study(table_of(text), 6);
  const detail::Window window(design, all[0], {}, 0, all[0].rows_end);
  std::vector<double> repeated;
  for (int ahead = 0; ahead < 5; ++ahead) {
    std::vector<float> input;
    window.write(window.origin() + ahead, input);
    constexpr int last_season = 10;
    repeated.push_back(window.value_at(input[last_season]) > 50 ? 1 : 0);
  }
  EXPECT_EQ(repeated, (std::vector<double>{0, 0, 1, 0, 0}));
}

TEST(Times, GiveTheSeasons) {
  const auto seasons = [](const Texts& times, int given = 0) {
    const detail::ForecastDesign design = study(one_series(times), 1, given).design;
    return std::pair(design.season, design.long_season);
  };
  EXPECT_EQ(seasons({"2024-01-01", "2024-02-01"}), std::pair(12, 0));
  EXPECT_EQ(seasons({"2024-01-01", "2024-04-01", "2024-07-01"}), std::pair(4, 0));
  EXPECT_EQ(seasons({"2024-01-01", "2024-01-08"}), std::pair(52, 0));
  EXPECT_EQ(seasons({"2022-01-01", "2022-01-02", "2024-01-01"}), std::pair(7, 364));
  EXPECT_EQ(seasons({"2024-01-01 00:00", "2024-01-01 00:30", "2024-02-01 00:00"}), std::pair(48, 336));
  EXPECT_EQ(seasons({"2024-01-01", "2024-02-01"}, 1), std::pair(1, 0));
  EXPECT_EQ(seasons({"2024-01-01", "2024-02-01"}, 6), std::pair(6, 0));
}

TEST(Times, WholeNumbersGetASeasonOnlyIfTheValuesRepeat) {
  Generator random{1};
  const auto season_of = [&](int period) {
    const Table table = panel(10, 200, [&](int id, int t) {
      return random.normal() + (period > 0 ? 2 * std::sin(6.283185 * (t + id) / period) : 0.05 * t);
    });
    return study(table).design.season;
  };
  EXPECT_EQ(season_of(7), 7);
  EXPECT_EQ(season_of(12), 12);
  EXPECT_EQ(season_of(0), 1);
}

TEST(Times, AFaultNamesTheSeriesAndTheTime) {
  const auto refused = [](const Texts& times, std::initializer_list<std::string_view> phrases) {
    return throws<DataError>([&] { study(one_series(times)); }, phrases);
  };
  EXPECT_TRUE(
      refused({"2024-01-01", "2024-02-01", "2024-01-01"}, {"\"north\"", "2024-01-01 twice", "line 4", "line 2"}));
  EXPECT_TRUE(refused({"2024-01-01", "2024-02-01", "2024-03-01", "2024-03-15", "2024-04-01", "2024-05-01"},
                      {"\"north\"", "uneven", "2024-03-15", "1 month"}));
  EXPECT_TRUE(refused({"2024-01-01 00:00", "2024-01-01 01:00", "2024-01-01 02:00", "2024-01-01 02:30"},
                      {"\"north\"", "uneven", "02:30", "1 hour"}));
  EXPECT_TRUE(refused({"0", "2", "4", "7"}, {"uneven step from 4 to 7"}));
  EXPECT_TRUE(refused({"2023-10-29 01:00", "2023-10-29 02:00", "2023-10-29 02:00"}, {"twice", "zone"}));
  EXPECT_TRUE(refused({"1", "2", "3", "900000000"}, {"too long a gap", "900000000"}));
  EXPECT_TRUE(refused({"1", "2.5"}, {"line 3", "2.5", "whole number"}));
  EXPECT_TRUE(refused({"1", "", "3"}, {"line 3", "missing"}));
  EXPECT_TRUE(refused({"202351", "202352", "202401"}, {"week"}));
  EXPECT_TRUE(refused({"2024-01-01 00:00", "2024-01-01 01:00+02:00"}, {"zone"}));
  EXPECT_TRUE(refused({"spring", "summer"}, {"spring", "not a date"}));
  EXPECT_TRUE(refused({"1"}, {"two times"}));
}

}  // namespace
}  // namespace mixden::test
