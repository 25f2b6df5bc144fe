#include "mixden/arrow.hpp"

#include <fmt/core.h>

#include <cmath>
#include <cstring>
#include <deque>

#include "data/dates.hpp"
#include "mixden/estimator.hpp"
#include "mixden/predictions.hpp"
#include "support/checks.hpp"
#include "support/files.hpp"

// The arrays here are laid out by hand, as Arrow's specification describes. Those that pyarrow and Polars write are in
// tests/cli/parquet_test.cpp.
namespace mixden::test {
namespace {

using Words = std::vector<std::string>;
using Numbers = std::vector<double>;

template <class T>
std::string bytes(const std::vector<T>& values) {
  return {reinterpret_cast<const char*>(values.data()), values.size() * sizeof(T)};
}

struct Array {
  std::string format;
  std::int64_t length;
  /// After the bitmap of valid rows.
  Words buffers;
  std::string name = "x";
  std::string validity{};
  std::int64_t offset = 0;
  std::vector<Array> children{};
  std::vector<Array> dictionary{};
  std::string metadata{};
};

template <class T>
Array array_of(std::string format, const std::vector<T>& values, std::string name = "x") {
  return {std::move(format), std::ssize(values), {bytes(values)}, std::move(name)};
}

Array strings(const Words& words, std::string name = "x") {
  std::vector<std::int32_t> offsets{0};
  std::string all;
  for (const std::string& word : words) offsets.push_back(static_cast<std::int32_t>((all += word).size()));
  return {"u", std::ssize(words), {bytes(offsets), all}, std::move(name)};
}

Array encoded(const std::vector<std::int8_t>& indices, const Array& entries, std::string name = "x") {
  Array array = array_of("c", indices, std::move(name));
  array.dictionary = {entries};
  return array;
}

Array batch(const std::vector<Array>& columns) {
  return {.format = "+s", .length = columns[0].length, .buffers = {}, .children = columns};
}

std::string metadata(const std::string& key, const std::string& value) {
  const auto size = [](std::size_t count) { return bytes<std::int32_t>({static_cast<std::int32_t>(count)}); };
  return size(1) + size(key.size()) + key + size(value.size()) + value;
}

/// Hands arrays over through the C interface, and counts what has yet to be released.
class Producer {
 public:
  explicit Producer(std::vector<Array> batches) : batches_(std::move(batches)) {}

  int unreleased = 0;
  bool fails_at_end = false;

  std::unique_ptr<TableSource> open(const ReadOptions& options = {}) {
    ArrowArrayStream stream{[](ArrowArrayStream* self, ArrowSchema* out) {
                              return of(self).lend(*of(self).schema(of(self).batches_[0]), out);
                            },
                            [](ArrowArrayStream* self, ArrowArray* out) { return of(self).next(out); },
                            [](ArrowArrayStream*) { return "the connection was lost"; }, release, this};
    ++unreleased;
    return open_arrow(&stream, options, "the query");
  }

  ArrowSchema* schema(const Array& of) {
    std::vector<ArrowSchema*>& children = schema_lists_.emplace_back();
    for (const Array& child : of.children) children.push_back(schema(child));
    return &schemas_.emplace_back(ArrowSchema{of.format.c_str(),
                                              of.name.c_str(),
                                              of.metadata.empty() ? nullptr : of.metadata.data(),
                                              ARROW_FLAG_NULLABLE,
                                              std::ssize(children),
                                              children.data(),
                                              of.dictionary.empty() ? nullptr : schema(of.dictionary[0]),
                                              {},
                                              this});
  }

  ArrowArray* array(const Array& of) {
    std::vector<const void*>& buffers =
        buffer_lists_.emplace_back(1, of.validity.empty() ? nullptr : of.validity.data());
    for (const std::string& buffer : of.buffers) buffers.push_back(buffer.data());
    std::vector<ArrowArray*>& children = array_lists_.emplace_back();
    for (const Array& child : of.children) children.push_back(array(child));
    return &arrays_.emplace_back(ArrowArray{of.length,
                                            of.validity.empty() ? 0 : -1,
                                            of.offset,
                                            std::ssize(buffers),
                                            std::ssize(children),
                                            buffers.data(),
                                            children.data(),
                                            of.dictionary.empty() ? nullptr : array(of.dictionary[0]),
                                            {},
                                            this});
  }

 private:
  static Producer& of(auto* owner) { return *static_cast<Producer*>(owner->private_data); }

  template <class Struct>
  static void release(Struct* owner) {
    --of(owner).unreleased;
    owner->release = nullptr;
  }

  template <class Struct>
  int lend(const Struct& made, Struct* out) {
    *out = made;
    out->release = release;
    ++unreleased;
    return 0;
  }

  int next(ArrowArray* out) {
    if (given_ < batches_.size()) return lend(*array(batches_[given_++]), out);
    out->release = nullptr;
    return fails_at_end ? EIO : 0;
  }

  std::vector<Array> batches_;
  std::size_t given_ = 0;
  std::deque<ArrowSchema> schemas_;
  std::deque<ArrowArray> arrays_;
  std::deque<std::vector<ArrowSchema*>> schema_lists_;
  std::deque<std::vector<ArrowArray*>> array_lists_;
  std::deque<std::vector<const void*>> buffer_lists_;
};

Table::Column column_of(const Array& array) {
  Producer producer({});
  return read_arrow_column(*producer.schema(array), *producer.array(array));
}

Table table_of(const std::vector<Array>& batches, const ReadOptions& options = {}) {
  Producer producer(batches);
  return read_table(*producer.open(options));
}

Words times(const std::string& format, const std::vector<std::int64_t>& ticks) {
  return column_of(array_of(format, ticks)).texts;
}

TEST(Arrow, IntegersOfEveryWidthKeepTheirValuesAndLongOnesTheirDigits) {
  EXPECT_EQ(column_of(array_of<std::int8_t>("c", {-128, 127})).values, (Numbers{-128, 127}));
  EXPECT_EQ(column_of(array_of<std::uint8_t>("C", {255})).values, Numbers{255});
  EXPECT_EQ(column_of(array_of<std::int16_t>("s", {-32768})).values, Numbers{-32768});
  EXPECT_EQ(column_of(array_of<std::uint16_t>("S", {65535})).values, Numbers{65535});
  EXPECT_EQ(column_of(array_of<std::int32_t>("i", {-7})).values, Numbers{-7});
  EXPECT_EQ(column_of(array_of<std::uint32_t>("I", {4'294'967'295})).values, Numbers{4'294'967'295});
  EXPECT_EQ(column_of(array_of<std::int64_t>("l", {5, -9'007'199'254'740'993})).texts,
            (Words{"", "-9007199254740993"}));
  const Table::Column longest = column_of(array_of<std::uint64_t>("L", {UINT64_MAX}));
  EXPECT_EQ(longest.values, Numbers{0x1p64});
  EXPECT_EQ(longest.texts, Words{"18446744073709551615"});
}

TEST(Arrow, FloatsAreWidenedExactly) {
  EXPECT_EQ(column_of(array_of<float>("f", {0.1F})).values, Numbers{0.100000001490116119384765625});
  const Array halves = array_of<std::uint16_t>("e", {0x3C00, 0xC000, 0x3555, 0x7BFF, 0x0001, 0x7C00, 0x7E00});
  EXPECT_TRUE(all_near(column_of(halves).values, {1, -2, 0.333251953125, 65504, 0x1p-24, INFINITY, NAN}, 0));
}

TEST(Arrow, DecimalsRoundAsTheirDigitsDo) {
  EXPECT_EQ(column_of(array_of<std::int32_t>("d:9,2,32", {110, -1999})).values, (Numbers{1.1, -19.99}));
  EXPECT_EQ(column_of(array_of<std::int64_t>("d:18,-3,64", {12, 0})).values, (Numbers{12'000, 0}));
  EXPECT_EQ(column_of(array_of<std::int64_t>("d:18,18,64", {123'456'789'012'345'678})).values,
            Numbers{0.123456789012345678});
  // 2⁶⁴ + 1 and −2⁶⁴.
  Array wide{"d:38,0", 2, {bytes<std::int64_t>({1, 1, 0, -1})}};
  EXPECT_EQ(column_of(wide).texts, (Words{"18446744073709551617", "-18446744073709551616"}));
  wide.format = "d:38,10";
  EXPECT_EQ(column_of(wide).values, (Numbers{1844674407.3709551617, -1844674407.3709551616}));
  EXPECT_EQ(column_of({"d:76,1,256", 1, {bytes<std::int64_t>({-25, -1, -1, -1})}}).values, Numbers{-2.5});
}

TEST(Arrow, OffsetsAndNullsCountInBits) {
  Array numbers = array_of<std::int16_t>("s", {0, 1, 2, 3, 4, 5, 6, 7, 8, 9});
  numbers.validity = "\x7F\x02";
  numbers.offset = 6;
  numbers.length = 4;
  EXPECT_TRUE(all_near(column_of(numbers).values, {6, NAN, NAN, 9}, 0));
  const Table::Column flags = column_of({"b", 3, {"\x04"}, "x", "\x06", 1});
  EXPECT_EQ(flags.texts, (Words{"false", "true", ""}));
  EXPECT_TRUE(all_near(flags.values, {0, 1, NAN}, 0));
  EXPECT_TRUE(all_near(column_of({"n", 2, {}}).values, {NAN, NAN}, 0));
  // The offset of a batch adds to those of its columns, and its own nulls are rows without values.
  Array rows = batch({numbers});
  rows.offset = 3;
  rows.length = 1;
  EXPECT_EQ(table_of({rows}).column("x").values, Numbers{9});
  rows.validity = "\x07";
  EXPECT_TRUE(all_near(table_of({rows}).column("x").values, {NAN}, 0));
}

TEST(Arrow, StringsOfEveryLayoutAreReadAsCells) {
  const Table::Column small = column_of(strings({"oak", "", "007", "$5"}));
  EXPECT_EQ(small.texts, (Words{"oak", "", "", ""}));
  EXPECT_TRUE(all_near(small.values, {NAN, NAN, 7, 5}, 0));
  EXPECT_EQ(small.spellings.at(0).second, "007");
  EXPECT_EQ(column_of({"U", 1, {bytes<std::int64_t>({0, 3, 6}), "oakelm"}, "x", "", 1}).texts, Words{"elm"});
  const std::string views =
      bytes<std::int32_t>({12}) + "twelve bytes" + bytes<std::int32_t>({13}) + "thir" + bytes<std::int32_t>({1, 2});
  Array viewed{"vu", 2, {views, "", "..thirteen of 'em", bytes<std::int64_t>({0, 17})}};
  EXPECT_EQ(column_of(viewed).texts, (Words{"twelve bytes", "thirteen of '"}));
  viewed.buffers[3] = bytes<std::int64_t>({0, 14});
  EXPECT_TRUE(throws<DataError>([&] { column_of(viewed); }, {"\"x\"", "outside its buffers"}));
}

TEST(Arrow, TimesKeepEveryDigitInAnyUnit) {
  EXPECT_EQ(column_of(array_of<std::int32_t>("tdD", {-1, 19'782})).texts, (Words{"1969-12-31", "2024-02-29"}));
  EXPECT_EQ(times("tdm", {86'400'000}), Words{"1970-01-02"});
  EXPECT_EQ(times("tss:", {1'700'000'000}), Words{"2023-11-14 22:13:20"});
  EXPECT_EQ(times("tsm:", {-1}), Words{"1969-12-31 23:59:59.999"});
  EXPECT_EQ(times("tsn:", {1'700'000'000'000'000'001}), Words{"2023-11-14 22:13:20.000000001"});
  EXPECT_EQ(column_of(array_of<std::int32_t>("tts", {66'600})).texts, Words{"18:30:00"});
  EXPECT_EQ(times("ttu", {1'500'000}), Words{"00:00:01.500"});
  EXPECT_EQ(column_of(array_of<std::int64_t>("tDm", {90'500, -250})).values, (Numbers{90.5, -0.25}));
  EXPECT_EQ(times("tss:", {INT64_MIN}), Words{"out of range: -9223372036854775808"});
}

TEST(Arrow, TimestampsShowTheClockOfTheirZone) {
  // Summer time began in Paris at 01:00 UTC on 31 March 2024.
  EXPECT_EQ(times("tss:Europe/Paris", {1'711'846'799, 1'711'846'800, 0}),
            (Words{"2024-03-31 01:59:59+01:00", "2024-03-31 03:00:00+02:00", "1970-01-01 01:00:00+01:00"}));
  EXPECT_EQ(times("tsu:-03:30", {0}), Words{"1969-12-31 20:30:00-03:30"});
  EXPECT_EQ(times("tsu:UTC", {0}), Words{"1970-01-01 00:00:00+00:00"});
  EXPECT_TRUE(contains(column_of(array_of<std::int64_t>("tss:Mars/Olympus", {0})).problem, {"Mars/Olympus", "tzdata"}));
}

TEST(Arrow, TheQuickReadingOfATimeHasTheBitsOfTheGeneralOne) {
  for (const char* clock : {" 18:30:15", "T18:30:15.1Z", " 23:59:59.999999999+05:30", " 00:00:07.123456-0330"}) {
    const std::optional<detail::Moment> quick = detail::iso_moment(std::string("2024-01-31") + clock);
    ASSERT_TRUE(quick) << clock;
    EXPECT_EQ(quick, detail::parse_date(std::string("2024/01/31") + clock, true)) << clock;
  }
  for (const char* text : {"2024-02-30", "2024-01-31 18:60:00", "2024-01-31 18:30:00.", "2024-01-31 18:30:00+24:00"})
    EXPECT_FALSE(detail::iso_moment(text)) << text;
}

TEST(Arrow, ADictionaryGivesItsEntriesAsCategories) {
  Array entries = strings({"unused", "oak", "elm", "null entry"});
  entries.offset = 1;
  entries.length = 3;
  entries.validity = "\x07";
  Array trees = encoded({1, 0, 99, 2}, entries);
  trees.validity = "\x0B";
  EXPECT_EQ(column_of(trees).texts, (Words{"elm", "oak", "", ""}));
  EXPECT_TRUE(column_of(trees).is_categorical);
  trees.validity.clear();
  EXPECT_TRUE(throws<DataError>([&] { column_of(trees); }, {"\"x\"", "index 99 in a dictionary of 3"}));
}

TEST(Arrow, BatchesOfAnySizeMakeOneTableAndAllIsReleased) {
  const auto numbers = [](const Numbers& values) { return batch({array_of("g", values)}); };
  Producer producer({numbers({}), numbers({1, -999}), numbers({}), numbers(Numbers(300'000, 3))});
  const Table table = read_table(*producer.open({.missing = {"-999"}}));
  EXPECT_EQ(producer.unreleased, 0);
  ASSERT_EQ(table.rows(), 300'002);
  EXPECT_TRUE(all_near(table.subrows(0, 3).column("x").values, {1, NAN, 3}, 0));
  EXPECT_EQ(table.place(300'001), "the query, row 300001");
  EXPECT_EQ(table_of({numbers({})}).names(), Words{"x"});
  EXPECT_EQ(table_of({array_of<double>("g", {4})}).column("x").values, Numbers{4});
}

TEST(Arrow, AFailureIsAnErrorAndReleasesTheStream) {
  Producer failing({batch({array_of<double>("g", {1})})});
  failing.fails_at_end = true;
  EXPECT_TRUE(throws<DataError>([&] { read_table(*failing.open()); }, {"the query", "the connection was lost"}));
  EXPECT_TRUE(throws<ArgumentError>([&] { failing.open({.decimal = ';'}); }, {"decimal"}));
  EXPECT_TRUE(throws<DataError>([&] { failing.open({.verbatim = {"y"}}); }, {"no column \"y\""}));
  EXPECT_EQ(failing.unreleased, 0);
  const Array ragged = batch({array_of<double>("g", {1, 2}), array_of<double>("g", {1}, "short")});
  EXPECT_TRUE(throws<DataError>([&] { table_of({ragged}); }, {"\"short\"", "1 rows", "2 are needed"}));
  ArrowArrayStream used{};
  EXPECT_TRUE(throws<ArgumentError>([&] { open_arrow(&used); }, {"used before"}));
}

TEST(Arrow, TheIndexAndTheCategoriesOfPandasAreAsInItsFrame) {
  Array frame = batch({array_of<std::int64_t>("l", {3}, "zip"), array_of<std::int64_t>("l", {7}, "__index_level_0__")});
  frame.metadata = metadata("pandas", R"({"index_columns": ["__index_level_0__"],
                                          "columns": [{"field_name": "zip", "pandas_type": "categorical"}]})");
  const Table table = table_of({frame});
  EXPECT_EQ(table.names(), (Words{"", "zip"}));
  EXPECT_EQ(table.column("column1").values, Numbers{7});
  EXPECT_TRUE(table.column("zip").is_categorical);
  frame.metadata = metadata("pandas", "{");
  EXPECT_FALSE(table_of({frame}).column("zip").is_categorical);
}

class ArrowFit : public ::testing::Test {
 protected:
  ArrowFit() {
    Numbers y;
    std::vector<std::int8_t> shops;
    std::vector<std::int64_t> seconds;
    // Each row occurs twice, so that the cells decide which rows are held out.
    for (int k = 0; k < 160; ++k) {
      const int row = k / 2;
      y.push_back(std::sin(row) + row % 3);
      shops.push_back(static_cast<std::int8_t>(row % 3));
      seconds.push_back(86'400 * (row % 28) + 3600 * (row % 24));
      csv += fmt::format("{},{},{},1970-01-{:02}T{:02}:00:00Z\n", y.back(), 10 * (1 + row % 3),
                         row % 2 == 0 ? "True" : "False", 1 + row % 28, row % 24);
    }
    Array tags{"+l", 160, {}, "tags"};
    table = table_of({batch({array_of("g", y, "y"),
                             encoded(shops, array_of<std::int32_t>("i", {10, 20, 30}), "shop"),
                             {"b", 160, {std::string(20, '\x33')}, "open"},
                             array_of("tss:UTC", seconds, "when"),
                             tags})});
  }

  static Estimator fitted(const Table& rows, EstimatorOptions options = {}) {
    options.targets = {"y"};
    options.hidden = {4};
    options.components = options.ensemble = 1;
    options.epochs = 2;
    Estimator estimator(options);
    estimator.fit(rows, {.threads = 1});
    return estimator;
  }

  std::string csv = "y,shop,open,when\n";
  Table table;
};

TEST_F(ArrowFit, HasTheBitsOfTheSameTableAsText) {
  const Folder folder;
  const Table text = read_table(folder.write("table.csv", csv));
  const Estimator from_text = fitted(text, {.categorical = {"shop"}});
  const Estimator from_arrow = fitted(table);
  const std::string expected = to_csv(predict_table(from_text, text));
  EXPECT_EQ(to_csv(predict_table(from_arrow, table)), expected);
  EXPECT_EQ(to_csv(predict_table(from_arrow, text)), expected);
  EXPECT_EQ(to_csv(predict_table(from_text, table)), expected);
}

TEST_F(ArrowFit, AColumnOfListsIsLeftOutUnlessItIsAskedFor) {
  EXPECT_TRUE(contains(fitted(table).describe_columns().back(), {"left out \"tags\"", "it holds lists"}));
  EXPECT_NO_THROW(fitted(table, {.ignore = {"Tags"}}));
  EXPECT_TRUE(throws<DataError>([&] { fitted(table, {.features = {"tags"}}); }, {"\"tags\"", "it holds lists"}));
  EXPECT_TRUE(throws<DataError>([&] { fitted(table, {.weight = "tags"}); }, {"\"tags\"", "it holds lists"}));
}

TEST_F(ArrowFit, BooleansServeAModelThatLearntZerosAndOnes) {
  const Table numbers({table.column("y"), {"open", table.column("open").values}});
  for (const Words& categorical : {Words{}, Words{"open"}}) {
    const Estimator estimator = fitted(numbers, {.categorical = categorical});
    EXPECT_EQ(to_csv(predict_table(estimator, table)), to_csv(predict_table(estimator, numbers)));
  }
}

}  // namespace
}  // namespace mixden::test
