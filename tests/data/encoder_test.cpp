#include "data/encoder.hpp"

#include <fmt/core.h>

#include <numbers>

#include "data/dates.hpp"
#include "data/read.hpp"
#include "support/checks.hpp"
#include "support/files.hpp"

namespace mixden::test {
namespace {

using detail::Encoder;
using Words = std::vector<std::string>;

/// It has been through its saved form. It sees the table twice, so that every label is kept.
Encoder learn(const Table& table, Encoder::Request request = {}, int times = 2) {
  request.targets = {"y"};
  int passes = 0;
  const Encoder encoder = Encoder::learn(request, [&](const auto& visit) {
    // The first pass judges the columns, and the second counts the labels.
    for (int k = passes++ == 0 ? 1 : times; k > 0; --k) visit(table);
  });
  return Encoder::from_json(detail::parse_json(detail::dump_json(encoder.to_json()), "the encoder"));
}

constexpr double gap = detail::gap_mark;

std::string joined(const Words& lines) {
  std::string all;
  for (const std::string& line : lines) all += line + "\n";
  return all;
}

template <class Line>
Table rows_of(std::string text, int rows, Line line) {
  for (int k = 0; k < rows; ++k) text += fmt::format("\n{}", line(k));
  return read(text);
}

TEST(Encoder, AMissingNumberIsAMark) {
  const Table table = read("a,b,y\n1,4,0\nNA,6,0\n3,8,NA\n1000,,0\n");
  const Encoder encoder = learn(table);
  detail::Tally tally;
  EXPECT_TRUE(all_near(encoder.inputs(table, &tally).values(), {1, 4, gap, 6, 3, 8, 1000, gap}, 0));
  EXPECT_TRUE(all_near(encoder.outputs(table, &tally).values(), {0, 0, NAN, 0}, 0));
  EXPECT_TRUE(contains(joined(encoder.notes(tally)), {"\"a\" is missing in 1", "\"b\" is missing in 1", "\"y\""}));
  EXPECT_TRUE(throws<DataError>([&] { Encoder::plain({"a"}, {"y"}).inputs(table); }, {"line 3", "missing"}));
}

TEST(Encoder, TextsAreCategoriesAndAnUnseenOneHasTheLastCode) {
  const Table table = read("c,y\nré,0\nblue,0\nre\u0301,0\nNA,0\nbleu,0\n");
  const Encoder encoder = learn(table.subrows(0, 4));
  detail::Tally tally;
  EXPECT_TRUE(all_near(encoder.inputs(table, &tally).values(), {2, 1, 2, 0, 3}, 0));
  detail::Json first_revision = encoder.to_json();
  first_revision.erase("revision");
  first_revision["features"][0]["shares"] = {0.25, 0.25, 0.5};
  EXPECT_TRUE(all_near(Encoder::from_json(first_revision).inputs(table).values(),
                       {0, 0, 1, 0, 1, 0, 0, 0, 1, 1, 0, 0, 0.25, 0.25, 0.5}, 0));
  EXPECT_TRUE(contains(joined(encoder.notes(tally)), {"unseen", "1 row(s)", "\"bleu\" (did you mean \"blue\"?)"}));
  EXPECT_TRUE(contains(joined(encoder.describe()), {"\"c\": 2 categories: \"blue\", \"ré\"; missing"}));
  EXPECT_TRUE(contains(joined(learn(read("c,y\nmale,0\nMale.,0\n")).notes()), {"\"Male.\" and \"male\""}));
}

TEST(Encoder, CodesCanBeMarkedAsCategoriesOrClasses) {
  const Table table = read("c,y\n10,30\n9,4\n10,30\n");
  const Encoder encoder = learn(table, {.categorical = {"c", "y"}});
  EXPECT_TRUE(all_near(encoder.inputs(table).values(), {1, 0, 1}, 0));
  EXPECT_TRUE(all_near(encoder.outputs(table).values(), {1, 0, 1}, 0));
  EXPECT_TRUE(throws<DataError>([&] { encoder.outputs(read("y\n4\n5\n")); }, {"line 3", "\"5\" is not a class"}));
}

TEST(Encoder, CodesOfOneValueStayApart) {
  const Encoder versions = learn(read("c,y\n1.1,0\n1.10,0\n1.2.1,0\n1.2.2,0\nbeta,0\n"));
  EXPECT_EQ(versions.features[0].labels, (Words{"1.1", "1.10", "1.2.1", "1.2.2", "beta"}));
  EXPECT_TRUE(all_near(versions.inputs(read("c;z\n1,10;0\n1,1;0\n")).values(), {1, 0}, 0));
  const Encoder ones = learn(read("c,y\n01,0\n1,0\n1.0,0\n"), {.categorical = {"c"}});
  EXPECT_TRUE(all_near(ones.inputs(read("c\n1.0\n01\n1\n")).values(), {2, 0, 1}, 0));
  EXPECT_TRUE(throws<DataError>([&] { ones.inputs(read("c\n001\n")); }, {"line 2", "\"01\" or \"1\""}));
}

TEST(Encoder, ANumberFindsTheOnlyCodeOfItsValue) {
  const Encoder encoder = learn(read("c,y\n1.1,0\n2.50,0\n007,0\n8,0\n"), {.categorical = {"c"}});
  EXPECT_TRUE(all_near(encoder.inputs(Table({{"c", {2.5, 7}}})).values(), {1, 2}, 0));
  detail::Tally tally;
  EXPECT_TRUE(all_near(encoder.inputs(read("c\n8.0\n1.10\n"), &tally).values(), {3, 4}, 0));
  EXPECT_EQ(tally["c"].first_unseen, "1.10");
}

TEST(Encoder, NaIsACategoryAmongCodesOrIfItIsNamed) {
  const Table regions = read("c,y\nNA,NA\nEU,EU\n,AS\n");
  const Encoder encoder = learn(regions);
  EXPECT_TRUE(all_near(encoder.inputs(regions).values(), {2, 1, 0}, 0));
  EXPECT_TRUE(all_near(encoder.outputs(regions).values(), {2, 1, 0}, 0));
  const Table answers = read("x,y\n1,YES\nNA,NO\n3,NA\n");
  EXPECT_EQ(learn(answers).targets[0].labels, (Words{"NO", "YES"}));
  const Encoder named = learn(answers, {.not_missing = {"NA"}});
  EXPECT_EQ(named.targets[0].labels, (Words{"NA", "NO", "YES"}));
  EXPECT_TRUE(all_near(named.inputs(answers).values(), {1, gap, 3}, 0));
  EXPECT_EQ(learn(read("c,y\nNA,0\nNone,0\n,0\n")).features[0].labels, (Words{"", "NA", "None"}));
  EXPECT_TRUE(throws<DataError>([] { learn(read("x,y\n1,EU\nNA,AS\n3,NA\n")); }, {"--not-missing NA", "--missing NA"}));
}

TEST(Encoder, AColumnHasOneUnit) {
  const auto inputs = [](const char* training, const char* later) {
    return learn(read(training)).inputs(read(later)).values();
  };
  const char* const dollars = "a,y\n$5,0\n$7,0\n";
  const char* const percent = "a,y\n5%,0\n70%,0\n";
  const char* const weights = "a,y\n1 kg,0\n2.5 kg,0\n3 kg,0\n4 kg,0\n5 kg,0\n";
  EXPECT_TRUE(all_near(inputs(dollars, "a\n6\n$8\n"), {6, 8}, 0));
  EXPECT_TRUE(all_near(inputs(percent, "a\n0.5\n8\n"), {0.5, 8}, 0));
  EXPECT_TRUE(all_near(inputs("a,y\n5,0\n70,0\n", "a\n8%\n"), {8}, 0));
  EXPECT_TRUE(all_near(inputs(weights, "a\n-6.5kg\n8\n"), {-6.5, 8}, 0));
  EXPECT_TRUE(throws<DataError>([&] { inputs(dollars, "a\n6 €\n"); }, {"line 2", "not in $"}));
  EXPECT_TRUE(throws<DataError>([&] { inputs(weights, "a\n500 g\n"); }, {"line 2", "column of kg"}));
  EXPECT_TRUE(throws<DataError>([&] { inputs(percent, "a\n0.08\n"); }, {"0.08% or 8%"}));
  EXPECT_TRUE(throws<DataError>([&] { inputs("a,y\n0.05,0\n0.7,0\n", "a\n8%\n"); }, {"fractions"}));
}

TEST(Encoder, AColumnWithoutANameIsAFeatureOnlyIfItHoldsDates) {
  const Table dated = read(",a,y,\n1970-01-03,5,0,\n1970-01-02,6,0,\n");
  EXPECT_TRUE(all_near(learn(dated).inputs(dated).values(), {5, 2, 6, 1}, 0));
  EXPECT_EQ(learn(dated, {.ignore = {"column1"}}).feature_names(), Words{"a"});
  EXPECT_TRUE(
      contains(joined(learn(read(",a,y\n0,5,0\n1,6,0\n")).describe()), {"left out \"column1\": it has no name"}));
}

TEST(Encoder, AStrayWordIsAnErrorAndNotACategory) {
  const auto encode = [](const Table& table) { learn(table).inputs(table); };
  EXPECT_TRUE(throws<DataError>([&] { encode(read("a,y\n1,0\noops,0\n")); },
                                {"line 3, column \"a\"", "\"oops\"", "--missing", "--categorical"}));
  EXPECT_TRUE(throws<DataError>([&] { encode(read("a,y\n1,0\n-,0\n-,0\n2,0\n-,0\n3,0\n-,0\n")); }, {"line 3"}));
  EXPECT_TRUE(throws<DataError>([&] { encode(read("a,y\n\"1,234\",0\n\"2,500\",0\n")); }, {"line 2", "ambiguous"}));
  EXPECT_TRUE(throws<DataError>([&] { encode(read("a,y\n5,0\ninf,0\n")); }, {"line 3", "--missing"}));
  EXPECT_TRUE(throws<DataError>([&] { encode(read("a,y\n2024-01-05,0\n2024-02-30,0\n")); }, {"line 3", "not a date"}));
}

TEST(Encoder, IdentifiersAndFreeTextAreLeftOutUnlessNamed) {
  const Table table = rows_of("n,user_id,note,void,year,size,y", 40, [](int k) {
    return fmt::format("{},{},note {},,{},{},0", k + 1, 9000 + k * 7 % 40, k, 1950 + k, k * 7 % 40);
  });
  const Encoder encoder = learn(table);
  EXPECT_EQ(encoder.feature_names(), (Words{"size", "year"}));
  EXPECT_TRUE(
      contains(joined(encoder.describe()), {"left out \"n\": it numbers the rows", "\"user_id\": it holds ident",
                                            "\"note\": most of its texts", "\"void\": it has no values"}));
  EXPECT_EQ(learn(table, {.features = {"note", "n"}}).feature_names(), (Words{"note", "n"}));
  EXPECT_EQ(learn(rows_of("t,y", 40, [](int k) { return fmt::format("{},0", k); })).feature_names(), Words{"t"});
}

TEST(Encoder, ACounterIsLeftOutWhereverItStartsButADayIsNot) {
  const Table table = rows_of("PassengerId,userID,day,serial,y", 40, [](int k) {
    return fmt::format("{},{},{},{},0", 500 + k * 7 % 40, k * 11 % 40, k, 100'001 + k);
  });
  EXPECT_EQ(learn(table).feature_names(), Words{"day"});
}

TEST(Encoder, NumbersWithLeadingZerosAreCodes) {
  const Table table = rows_of("zip,ticket,size,y", 40, [](int k) {
    return fmt::format("{:05},{:04},0.{},07", 9000 + 500 * (k % 4), k * 7 % 40, k);
  });
  const Encoder encoder = learn(table);
  EXPECT_EQ(encoder.feature_names(), (Words{"size", "zip"}));
  EXPECT_EQ(encoder.features[1].labels, (Words{"09000", "09500", "10000", "10500"}));
  EXPECT_TRUE(encoder.features[0].labels.empty() && encoder.targets[0].labels.empty());
}

TEST(Encoder, TrueIsTrueHoweverItIsSpelt) {
  const Encoder encoder = learn(read("c,y\nTrue,0\nFalse,0\ntrue,0\n"));
  EXPECT_EQ(encoder.features[0].labels, (Words{"False", "True"}));
  EXPECT_EQ(encoder.inputs(read("c\nTRUE\nfalse\n1\n0\nyes\n")).values(), (std::vector<double>{1, 0, 1, 0, 2}));
}

TEST(Encoder, ALabelThatOccursOnceIsNotKeptAndClassesHaveALimit) {
  const auto line = [](int k) { return fmt::format("c{0},y{0}", k < 1100 ? k : 500 + k % 600); };
  const Table table = rows_of("c,z", 3000, line);
  EXPECT_TRUE(throws<DataError>([&] { learn(rows_of("c,y", 3000, line)); }, {"line 1002", "limit of 1000 classes"}));
  const Encoder encoder = learn(Table({table.column("c"), {"y", std::vector<double>(3000)}}), {}, 1);
  EXPECT_EQ(detail::dump_json(encoder.to_json()).find("c499"), std::string::npos);
  const Tensor inputs = encoder.inputs(read("c\nc499\nc1099\nnew\n"));
  EXPECT_EQ(std::pair(inputs.at(0), inputs.at(2)), std::pair(600.0, 600.0));
  EXPECT_EQ(encoder.features[0].labels.at(static_cast<std::size_t>(inputs.at(1))), "c1099");
}

TEST(Encoder, AFeatureHasALimitOf100000Categories) {
  const auto with_categories = [](int count) {
    return rows_of("c,x,y", 2 * count, [](int k) { return fmt::format("c{},{},0", k / 2, k % 3); });
  };
  EXPECT_EQ(learn(with_categories(100'000)).feature_names(), (Words{"c", "x"}));
  const Table table = with_categories(100'001);
  EXPECT_TRUE(contains(joined(learn(table).describe()), {"left out \"c\"", "limit of 100000 categories"}));
  EXPECT_TRUE(
      throws<DataError>([&] { learn(table, {.features = {"c"}}); }, {"line 200002", "limit of 100000 categories"}));
}

TEST(Encoder, HeldOutRowsNameClassesButNoCategories) {
  const Table other = read("c,y\nfar,fox\n");
  const Encoder encoder = learn(read("c,y\na,cat\nb,dog\nb,eel\n"), {.held_out = &other});
  EXPECT_EQ(encoder.targets[0].labels, (Words{"cat", "dog", "eel", "fox"}));
  EXPECT_EQ(encoder.features[0].labels, (Words{"a", "b"}));
}

TEST(Encoder, TheOrderOfColumnsAndTheCaseOfTheirNamesDoNotMatter) {
  const Table first = read("b,a,y\n1,2,0\n");
  const Table second = read("Y,a,B\n0,2,1\n");
  EXPECT_EQ(learn(first).inputs(first).values(), learn(second).inputs(second).values());
  EXPECT_EQ(learn(first).inputs(second).values(), (std::vector{2.0, 1.0}));
  EXPECT_TRUE(throws<DataError>([&] { learn(read("b,B,y\n1,2,0\n")).inputs(first); }, {"one column for both"}));
}

TEST(Dates, EachSpellingGivesTheSameDay) {
  // date -ud 2024-01-31 +%s is 1706659200.
  constexpr double day = 1706659200.0 / 86400;
  for (const char* text : {"2024-01-31", "2024/1/31", "31.01.2024", "31/01/2024", "31/1/24", "31 Jan 2024", "31-JAN-24",
                           "January 31, 2024", "2024-01-31T00:00:00Z", "2024-01-30 24:00", "31/01/2024 12:00 AM",
                           "20240131T000000Z", "2024-W05-3", "2024W053", "2024-031", "2024-01-31T00", "31.01.24",
                           "Wed, 31 Jan 2024 00:00:00 GMT", "2024-01-31 00:00:00,000 +0000"}) {
    EXPECT_EQ(detail::parse_date(text, true).value().universal, day) << text;
  }
  EXPECT_EQ(detail::parse_date("1/31/2024 6:00:00.0 pm", false), (detail::Moment{day + 0.75, day + 0.75}));
  EXPECT_EQ(detail::parse_date("2024-01-31T12:00+06:00", true), (detail::Moment{day + 0.5, day + 0.25, true}));
  EXPECT_EQ(detail::parse_date("20240131T1200-0130", true), (detail::Moment{day + 0.5, day + 0.5625, true}));
  EXPECT_EQ(detail::parse_date("2024-01-31 18:22:30", true), (detail::Moment{day + 0.765625, day + 0.765625}));
  EXPECT_EQ(detail::parse_date("18:00", true), (detail::Moment{0.75, 0.75}));
  // The first of January 2024 was the Monday of week 1.
  for (const char* text : {"Jan-24", "January 2024", "2024-01", "01/2024", "2024-W01", "2024Q1"})
    EXPECT_EQ(detail::parse_date(text, true), (detail::Moment{day - 30, day - 30})) << text;
  // October to December have 92 days.
  for (const char* text : {"2023Q4", "2023-q4", "2023 Q4", "Q4 2023", "Q4-2023"})
    EXPECT_EQ(detail::parse_date(text, true), (detail::Moment{day - 122, day - 122})) << text;
  for (const char* text :
       {"2023-02-29", "2023-366", "2024-W53-1", "2024-01-31 12:60", "Thu, 31 Jan 2024", "Janx-24", "12:00 XM",
        "2024-13-01", "1.2.10", "10-20", "2024-01-31 25:00", "2024-01-31x", "2024Q5", "Q1", "May", "2024"})
    EXPECT_FALSE(detail::parse_date(text, true)) << text;
}

TEST(Dates, BecomeATimeAndTheCyclesThatTheRowsGoRound) {
  const Table table = read("d,y\n1970-01-01 06:00,0\n1970-01-15 00:00,0\n");
  const double angle = 2 * std::numbers::pi / 28;
  EXPECT_TRUE(all_near(learn(table).inputs(table).values(),
                       {0.25, 1, 0, std::sin(angle), std::cos(angle), 14, 0, 1, 0, 1}, 1e-12));
  EXPECT_TRUE(contains(joined(learn(read("d,y\n2020-01-01,0\n2022-01-01,0\n")).describe()),
                       {"a date, with its day of the week and time of year"}));
}

TEST(Dates, TheirCyclesAreRightAllRoundAlsoBefore1970) {
  std::string text = "d,y\n";
  for (const char* day : {"1969-12-31", "1970-01-01", "1970-01-20"}) {
    for (int hour = 0; hour < 24; ++hour) text += fmt::format("{} {:02}:00,0\n", day, hour);
  }
  const Table table = read(text);
  const Tensor inputs = learn(table).inputs(table);
  for (std::size_t row = 0; row < table.rows(); ++row) {
    const double angle = 2 * std::numbers::pi * static_cast<double>(row % 24) / 24;
    EXPECT_TRUE(all_near({inputs.at(row, 1), inputs.at(row, 2)}, {std::sin(angle), std::cos(angle)}, 1e-12)) << row;
  }
}

TEST(Dates, AnInstantIsReadByTheClockOfTrainingInAnyZone) {
  // Denver's summer time in 2023, and a year that training did not see.
  const Encoder denver = learn(read(
      "d,y\n2023-01-01T12:00-07:00,0\n2023-03-11T12:00-07:00,0\n2023-03-12T12:00-06:00,0\n2023-11-04T12:00-06:00,0\n"
      "2023-11-05T12:00-07:00,0\n2024-01-05T12:00-07:00,0\n"));
  for (const auto& [own, other] : {std::pair{"2023-07-01T06:00-06:00", "2023-07-01T12:00Z"},
                                   {"2023-12-01T06:00-07:00", "2023-12-01T22:00+09:00"},
                                   {"2026-07-01T06:00-06:00", "2026-07-01T06:00"}}) {
    const std::vector<double> inputs = denver.inputs(read(fmt::format("d\n{}\n", other))).values();
    EXPECT_TRUE(all_near(inputs, denver.inputs(read(fmt::format("d\n{}\n", own))).values(), 1e-9)) << other;
    // The sine of the time of day, at six in the morning.
    EXPECT_NEAR(inputs[1], 1, 1e-9) << other;
  }
  const Encoder zoneless = learn(read("d,y\n2023-01-01 12:00,0\n2023-01-02 13:00,0\n"));
  EXPECT_TRUE(
      throws<DataError>([&] { zoneless.inputs(read("d\n2023-01-01T12:00+02:00\n")); }, {"line 2", "time zone"}));
}

TEST(Dates, MayBeNumbersInAFile) {
  const auto first_input = [](const Table& table) { return learn(table).inputs(table).at(0, 0); };
  EXPECT_EQ(first_input(read("d,y\n19700103,0\n19700104,0\n")), 2);
  EXPECT_EQ(first_input(read("d,y\n19700103,0\n19700199,0\n")), 19700103);
  EXPECT_EQ(first_input(Table({{"d", {19700103, 19700104}}, {"y", {0, 0}}})), 19700103);
  // A spreadsheet's day 36526 is 2000-01-01, and date -ud 2000-01-01 +%s is 946684800.
  EXPECT_EQ(first_input(read("date,y\n36526.5,0\n36527,0\n")), 946684800.0 / 86400 + 0.5);
  EXPECT_EQ(first_input(read("income,y\n36526.5,0\n36527,0\n")), 36526.5);
}

TEST(Dates, CodesThatLookLikeThemAreNone) {
  for (const char* text : {"d,y\n2024-001,0\n2024-002,0\n2024-500,0\n", "d,y\nJan-01,0\nJan-02,0\nJan-31,0\n"})
    EXPECT_EQ(learn(read(text)).features[0].labels.size(), 3) << text;
}

TEST(Dates, TheOrderOfDayAndMonthIsLearntOrAskedFor) {
  const char* const unclear = "d,y\n01/02/1970,0\n01/03/1970,0\n";
  const auto first_day = [](const Encoder& encoder, const Table& table) { return encoder.inputs(table).at(0, 0); };
  EXPECT_TRUE(throws<DataError>([&] { first_day(learn(read(unclear)), read(unclear)); },
                                {"line 2", "ambiguous", "--day-first"}));
  EXPECT_EQ(first_day(learn(read(unclear, {.day_first = true})), read(unclear)), 31);
  const Encoder american = learn(read("d,y\n01/02/1970,0\n01/13/1970,0\n"));
  EXPECT_TRUE(throws<DataError>([&] { first_day(american, read(unclear)); }, {"line 2", "ambiguous", "--month-first"}));
  EXPECT_EQ(first_day(american, Table({Table::Column{.name = "d", .texts = {"01/02/1970"}}})), 1);
  EXPECT_EQ(first_day(american, read(unclear, {.day_first = true})), 31);
  EXPECT_EQ(first_day(american, read("d\n01/02/1970\n13/01/1970\n")), 31);
  EXPECT_EQ(first_day(learn(read("d,y\n1970-01-01,0\n")), read("d\n01/02/1970\n01/13/1970\n").subrows(0, 1)), 1);
  EXPECT_EQ(first_day(learn(read("d,y\n1970-01-01,0\n", {.day_first = true})), read(unclear)), 31);
  EXPECT_TRUE(throws<DataError>([&] { first_day(american, read("d\n01/13/1970\n13/01/1970\n")); },
                                {"line 3", "with the month first"}));
}

}  // namespace
}  // namespace mixden::test
