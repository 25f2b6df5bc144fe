#include "mixden/table.hpp"

#include <fmt/core.h>
#include <zlib.h>

#include <cmath>
#include <fstream>

#include "core/names.hpp"
#include "data/read.hpp"
#include "support/checks.hpp"
#include "support/files.hpp"

namespace mixden::test {
namespace {

using Words = std::vector<std::string>;
using Numbers = std::vector<double>;

Numbers numbers(std::string_view text, const ReadOptions& options = {}) {
  return read(text, options).numbers({"a"}).values();
}

std::string notes_on(std::string_view text) {
  const Folder folder;
  const auto source = open_table(folder.write("t.csv", text));
  read_table(*source);
  std::string all;
  for (const std::string& note : source->notes()) all += note + "\n";
  return all;
}

std::string repeated(std::string_view text, std::size_t times) {
  std::string all;
  while (times-- > 0) all += text;
  return all;
}

TEST(Table, CommonFormsGiveTheSameNumbers) {
  for (const char* text : {
           "a,b\n1,2.5\n-3,4e2\n",
           "a\tb\r\n\r\n1\t2.5\r\n-3\t400\r\n\r\n",
           "a;b\r1;2.5\r-3;+400",
           "a;b\n1;2,5\n-3,0;4,0E2\n",
           "a|b\n1|2.5\n−3|400\n",
           "\xEF\xBB\xBF\"a\",\"b\"\n\"1\",2.5\n,\n-3,400",
           " a , b \n 1 , 2.5 \n -3 , 400 \n",
           "\" A \",B\xC2\xA0\n1,\"2,5\"\n-3,400\n",
           "note,b,a\n\"x, \"\"y\"\"\nz\",2.5,1\nsaid \"no\",400,-3\n",
           "a\tb\tc,d,e\n1\t2.5\tx\n-3\t400\ty\n",
           "   a      b\n   1    2.5\n  -3  400.0\n",
           "a\t\tb\n1\t2.5\n-3\t\t\t400\n",
           "Trial 7 of 9\n a b\n 1 2,5\n -3 400\n",
           "the place   a    b\nNew York    1  2.5\nRome       -3  400\n",
           "\"Best\" results, 2024\n\na,b\n1,2.5\n-3,400\n",
           "Report,,\n,,\na,b,\n1,2.5,\n-3,400,\n,,\n",
           "Exported by,Ann\nRows,2\n\na,b\n1,2.5\n-3,400\n",
           "sep=;\na;b\n1;2,5\n-3;400\n",
           "left,,right,\na,c,b,d\n1,0,2.5,0\n-3,0,400,0\n",
           ",a,b\n0,1,2.5\n1,-3,400\n",
           "a,b\n1,2.5,\n-3,400,,\n",
           "# a b\n1 2.5\n-3 400\n",
           "#a,b\n1,2.5\n-3,400\n",
           "# made by us\n# a  b\n1 2.5\n# a pause in the run\n-3 400\n",
           "# Exported, today\na,b\n1,2.5\n-3,400\n",
           "#a  b\n#yr m/s\n1 2.5\n-3 400\n",
           "a b\n[m] [s]\n1 2.5\n-3 400\n",
           "a b\n--- ---\n1 2.5\n-3 400\n",
           "a,b,c\n-,$,\n1,2.5,x\n-3,400,y\n",
           "a,b\nwidgets,furlongs\n1,2.5\n-3,400\n",
           "TOA5,7,site\nwhen,a,b\nTS,m s-1,°C\n,Avg,Avg\n2024-01-01,1,2.5\n2024-01-02,-3,400\n",
           "Values,Values\na,b\n1,2.5\n-3,400\n",
           "\"a\" \"b\"\n\"7\" 1 2.5\n\"3\" -3 400\n",
           "\"a\",\"b\"\n\"Fiat 128\",1,2.5\n\"Volvo\",-3,400\n",
           "a\tb\nFiat 128\t1\t2.5\nVolvo\t-3\t400\n",
           "a b\n1 1 2.5\n2 -3 400\n",
           "a,b\n$1,2.5%\n($3.00),400%\n",
           "a;b\n1 €;2,5 %\n3,00-;R$ 400\n",
           "a,b\n£1,２．５\n-£3,US$400\n",
           "a,b\n1,2.5\n-3,400\nTotal,402.5\n",
           "a,b\n1,2.5\n-3,400\nSum,402.5\nAverage,201.25\n",
           "a,b\nUSD 1,2.5 CHF\nUSD -3,400 CHF\n",
           "a\tb\n4\t1\t2.5\n9\t-3\t400\n",
           "```csv\na,b\n1,2.5\n-3,400\n```\n",
           "a, m;b;a\n0,5;2,5;1,0\n0,5;400,0;-3,0\n",
       }) {
    SCOPED_TRACE(text);
    EXPECT_NO_THROW(EXPECT_EQ(read(text).numbers({"a", "b"}).values(), (Numbers{1.0, 2.5, -3.0, 400.0})));
  }
}

TEST(Table, OneColumnIsNotCutAtItsDecimalCommasOrSpaces) {
  EXPECT_EQ(numbers("a\n1,5\n2,25\n"), (Numbers{1.5, 2.25}));
  EXPECT_EQ(read("flow rate\n1\n2\n").names(), Words{"flow rate"});
  EXPECT_EQ(read("when\n2024-01-01 10:00\n2024-01-01 11:00\n").column("when").texts[1], "2024-01-01 11:00");
  EXPECT_TRUE(all_near(read("a\n1\n\"\"\n2\n").column("a").values, {1, NAN, 2}, 0));
}

TEST(Table, NumbersKeepEveryDigit) {
  EXPECT_EQ(numbers("a\n1700000000.123456\n"), Numbers{1700000000.123456});
  EXPECT_EQ(read("a\n9007199254740993\n").column("a").texts, Words{"9007199254740993"});
}

TEST(Table, AnAmbiguousNumberNamesTheOptionThatSettlesIt) {
  for (const char* text :
       {"a,b\n\"1,234\",1\n", "a,b\n\"1,234\",1.234\n", "a;b\n1,234;1\n", "a;b\n1.234;1\n", "a,b\n1.234,\"0,5\"\n",
        "a\tb\n1,234\t1\n", "a;b\n1.234 €;1\n", "a;b;c;d\n1,234;0.5;0.5;0,5\n"}) {
    EXPECT_TRUE(throws<DataError>([&] { numbers(text); }, {"line 2", "ambiguous", "1234 with", "--decimal"})) << text;
  }
  EXPECT_EQ(numbers("a;b\n1,234;1\n", {.decimal = '.'}), Numbers{1234});
  EXPECT_EQ(numbers("a;b\n1,234;1\n", {.decimal = ','}), Numbers{1.234});
  EXPECT_EQ(numbers("a;b\n1.234;1\n", {.decimal = ','}), Numbers{1234});
  EXPECT_EQ(numbers("a;b\n1,234;0,5\n"), Numbers{1.234});
  EXPECT_EQ(numbers("a,b\n\"3,291\",0.5\n"), Numbers{3291});
  EXPECT_EQ(numbers("a\tb\n12,34,567\t1\n"), Numbers{1234567});
  EXPECT_EQ(numbers("a;b\n3.291;0,5\n"), Numbers{3291});
  EXPECT_EQ(numbers("a,b\n\"$3,291 \",1\n\" $ -  \",1\n"), (Numbers{3291, 0}));
  EXPECT_EQ(numbers("a,b\n1.234,1\n"), Numbers{1.234});
  EXPECT_EQ(numbers("a;b\n1.234,5;1\n1.234.567;1\n1 234;1\n"), (Numbers{1234.5, 1234567, 1234}));
  EXPECT_TRUE(throws<DataError>([] { numbers("a;b\n1,5;2.5\n1;0.5\n"); }, {"\"1,5\"", "--decimal comma"}));
}

TEST(Table, WhatShowsOnlyLateInAFileIsStillReadRightly) {
  const std::string start = fmt::format("a;b\n{}", repeated("1;x\n", 200'000));
  const Table table = read(start + "2,5;café\n");
  EXPECT_EQ(table.column("a").values.back(), 2.5);
  EXPECT_EQ(table.column("b").texts.back(), "café");
  EXPECT_TRUE(
      throws<DataError>([&] { read("é" + start + "1;caf\xE9\n"); }, {"line 200002", "not UTF-8", "--encoding"}));
  EXPECT_TRUE(throws<DataError>([&] { numbers(start + "2,5;x\n2.5;x\n"); }, {"line 200003", "--decimal point"}));
}

TEST(Table, MissingCellsAreNeitherNumbersNorTexts) {
  const Table table = read("a,b\n,Na\nNA,x\nnan,N/A\n-999.0,?\n#N/A,null\n", {.missing = {"-999", "?"}});
  EXPECT_TRUE(all_near(table.column("a").values, Numbers(5, NAN), 0));
  EXPECT_TRUE(table.column("a").texts.empty());
  EXPECT_EQ(table.column("b").texts, (Words{"Na", "x", "", "", ""}));
}

TEST(Table, AFileWithoutAHeaderGetsNumberedColumns) {
  EXPECT_EQ(read("Adelie,,3\nGentoo,5,6\n").column("column3").values, (Numbers{3, 6}));
  EXPECT_EQ(read("1 \t2 \n3 \t4 \n").numbers({"column1", "column2"}).values(), (Numbers{1, 2, 3, 4}));
  EXPECT_TRUE(throws<DataError>([] { read("2019,2020\n1,2\n").column("2020"); }, {"column1", "--header"}));
  EXPECT_EQ(read("2019,2020\n1,2\n", {.header = true}).column("2020").values, Numbers{2});
  EXPECT_EQ(read("x,y\nz,w\n", {.header = false}).rows(), 2);
  EXPECT_EQ(numbers("1,2\n\"\na:b\n5:6\n", {.separator = ':', .skip = 2}), Numbers{5});
}

TEST(Table, WhatWasSkippedOrGuessedIsNoted) {
  EXPECT_EQ(notes_on("a,b\n1,2\n\n\n"), "");
  EXPECT_TRUE(
      contains(notes_on("Title\na;b\n1,5;é\n;\n\n2;x\n"), {"above line 2", "decimal commas", "2 blank row(s)"}));
  EXPECT_TRUE(contains(notes_on("a,b\nm,kg\n1,2\n# why\n3,4\n"), {"line 2 as units", "1 comment(s)"}));
  EXPECT_TRUE(contains(notes_on("1,2\n3,4\n"), {"no header"}));
}

TEST(Table, ARowWithStrayWordsIsNotTakenForUnits) {
  for (const char* text : {"a\noops\n1\n2\n", "a,b\n?,?\n1,2\n3,4\n", "a,b\nn.d.,n.d.\n1,2\n3,4\n",
                           "a,b\nm,x\n1,x\n3,y\n", "a,b\nm,2024-01-01\n1,2024-01-02\n3,2024-01-03\n"}) {
    EXPECT_EQ(read(text).rows(), 3) << text;
  }
}

TEST(Table, ARowOfTotalsIsLeftOutWithANotice) {
  const std::string labelled = "a,b\nx,1\ny,-2.5\nTotal,-1.5\n";
  EXPECT_EQ(read(labelled).rows(), 2);
  EXPECT_TRUE(contains(notes_on(labelled), {"line 4", "totals", "--all-rows"}));
  EXPECT_EQ(read(labelled, {.all_rows = true}).rows(), 3);
  EXPECT_EQ(read("a,b\n1,5\n2,6\n2,7\n5,18\n").rows(), 3);
  // Blocks of two columns have 131,072 rows, so the totals end the first one, or are all of the second.
  for (const int rows : {131'071, 131'072})
    EXPECT_EQ(read(fmt::format("a,b\n{}{},{}\n", repeated("1,2\n", rows), rows, 2 * rows)).rows(), rows);
  for (const char* data :
       {"a,b\nx,1\ny,2.5\nz,3.5\n", "a,b\n1,2\n2,3\n3,5\n", "a,b\nTotal,1\ny,2\nTotal,3\n", "a,b\nx,1\ny,2\nTotal,9\n"})
    EXPECT_EQ(read(data).rows(), 3) << data;
  EXPECT_EQ(read("a\n1\n1\n2\n4\n8\n16\n32\n64\n128\n256\n512\n1024\n").rows(), 12);
}

TEST(Table, NumbersAndMarksKeepTheSpellingsThatTheirValuesLose) {
  using Spellings = decltype(Table::Column::spellings);
  Table table = read("a;b\n1,1;x\n1,10;x\n007;x\n10;x\nNA;x\n5%;x\n12E3;x\n");
  EXPECT_EQ(table.column("a").spellings, (Spellings{{1, "1.10"}, {2, "007"}, {4, "NA"}, {5, "5%"}, {6, "12E3"}}));
  table = table.select({2, 3, 4, 1});
  table.append(table.subrows(2, 1));
  EXPECT_EQ(table.column("a").spellings, (Spellings{{0, "007"}, {2, "NA"}, {3, "1.10"}, {4, "NA"}}));
  EXPECT_TRUE(throws<ShapeError>([] { Table({{.name = "a", .values = {1}, .spellings = {{1, "01"}}}}).rows(); },
                                 {"spellings"}));
}

TEST(Table, AFileThatChangesWhileItIsReadIsRefused) {
  const Folder folder;
  const std::string path = folder.write("t.csv", fmt::format("a,b\n{}", repeated("1,2\n", 200'000)));
  const auto source = open_table(path);
  std::ofstream(path) << "a,b\n" << repeated("10,2\n", 200'000);
  EXPECT_TRUE(throws<FileError>([&] { read_table(*source); }, {"t.csv changed while it was read"}));
}

TEST(Table, ACellCanBeKeptAsItWasSpelt) {
  const Table table = read("a;b\n007;1\n1,50;2\nNA;3\n", {.verbatim = {"A"}});
  EXPECT_EQ(table.column("a").verbatim, (Words{"007", "1,50", "NA"}));
  EXPECT_TRUE(all_near(table.column("a").values, {7, 1.5, NAN}, 0));
}

TEST(Table, AnotherEncodingCanBeNamed) {
  EXPECT_EQ(read("a,b\n\x93\x8C\x8B\x9E,1\n", {.encoding = "SHIFT_JIS"}).column("a").texts, Words{"東京"});
  // This converter holds a letter back until it sees whether a point follows.
  EXPECT_EQ(read("a,b\n1,\xE0\xE1", {.encoding = "CP1255"}).column("b").texts, Words{"אב"});
  const std::string wide("\xFF\xFEx\0\n\0\x37\0", 8);
  EXPECT_EQ(read(wide, {.encoding = "UTF-16"}).column("x").values, Numbers{7});
  for (const std::string& text :
       Words{"a,b\ncaf\xE9,1\n", "caf\xE9\n\na,b\n1,2\n", "a,b\n1,\xC3", wide, wide.substr(2)})
    EXPECT_TRUE(throws<DataError>([&] { read(text); }, {"UTF-8", "--encoding", "WINDOWS-1252", "UTF-16"}));
  EXPECT_TRUE(throws<DataError>([] { read("a,b\n\x81,1\n", {.encoding = "CP1252"}); }, {"line 2", "not CP1252"}));
  EXPECT_EQ(read(fmt::format("a\n{}", repeated("東京\n", 100'000))).column("a").texts, Words(100'000, "東京"));
  EXPECT_TRUE(throws<ArgumentError>([] { read("a\n", {.encoding = "klingon"}); }, {"\"klingon\""}));
}

TEST(Table, ABadCellNamesItsLineAndColumn) {
  for (const std::string cell : {"fast", "1.2.3", "0x10", "inf", "1e999", "1 2", "+-1", "5%%", "(-5)"}) {
    const Table table = read("note,b\n\"two\nlines\",1\n\nc," + cell + "\n");
    EXPECT_TRUE(throws<DataError>([&] { table.numbers({"b"}); }, {"t.csv, line 5, column \"b\"", cell}));
  }
  EXPECT_TRUE(throws<DataError>([] { read("a,b\n1,\n").numbers({"b"}); }, {"line 2", "empty"}));
  EXPECT_TRUE(throws<DataError>([] { numbers("a,b\n\x1B[2J,1\n"); }, {"\\x1B[2J"}));
}

TEST(Table, AMalformedFileNamesTheCause) {
  EXPECT_TRUE(throws<DataError>([] { read("\n\n"); }, {"t.csv is empty"}));
  EXPECT_TRUE(throws<DataError>([] { read("a,b\n1,2\n3\n"); }, {"line 3", "1 field(s)", "header has 2"}));
  EXPECT_TRUE(throws<DataError>([] { read("a,b\n1,5,2\n1,5,3\n"); }, {"line 2", "3 field(s)", "quotes"}));
  EXPECT_TRUE(throws<DataError>([] { read("a,b\n1,\"2\n3,4\n"); }, {"line 2", "never closes"}));
  EXPECT_TRUE(throws<DataError>([] { read("a,b\n1,\"2\"3\n"); }, {"line 2", "closing quote"}));
  EXPECT_TRUE(throws<DataError>([] { read(std::string("\xFF\xFEx\0y", 5), {.encoding = "UTF-16"}); }, {"not UTF-16"}));
  EXPECT_TRUE(throws<DataError>([] { read(std::string("\0\0\0\1", 4)); }, {"not text"}));
  EXPECT_TRUE(throws<DataError>([] { read("PK\3\4"); }, {"spreadsheet"}));
  for (const char* text : {R"([{"a":1},{"a":2}])", "[\n  {\"a\": 1}\n]\n", "{\"a\":1}\n{\"a\":2}\n"})
    EXPECT_TRUE(throws<DataError>([&] { read(text); }, {"is JSON", "CSV"})) << text;
  EXPECT_TRUE(throws<FileError>([] { read_table("no/such.csv"); }, {"no/such.csv", "No such file"}));
  EXPECT_TRUE(throws<FileError>([] { read_table("."); }, {"Is a directory"}));
}

TEST(Table, AGzippedFileMustBeWhole) {
  const Folder folder;
  gzFile file = gzopen((folder / "t.gz").c_str(), "wb");
  gzputs(file, "a,b\n1,2\n3,4\n");
  gzclose(file);
  std::string bytes = read_file(folder / "t.gz");
  EXPECT_EQ(numbers(bytes), (Numbers{1, 3}));
  EXPECT_TRUE(throws<DataError>([&] { read(bytes.substr(0, bytes.size() - 3)); }, {"cut short"}));
  EXPECT_EQ(read(bytes + bytes + std::string(9, '\0')).rows(), 5);
  for (const std::string& rest : Words{"5,6\n", "\x1F", bytes.substr(1)})
    EXPECT_TRUE(throws<DataError>([&] { read(bytes + rest); }, {"goes on with bytes"}));
  EXPECT_TRUE(throws<DataError>([&] { read(bytes + bytes.substr(0, 5)); }, {"cut short"}));
  bytes[bytes.size() - 6] ^= 1;
  EXPECT_TRUE(throws<DataError>([&] { read(bytes); }, {"damaged"}));
}

TEST(Table, FieldsAndColumnsHaveLimits) {
  const std::string longest(std::size_t{1} << 20U, 'x');
  EXPECT_EQ(read("a,b\n1," + longest + "\n").column("b").texts[0].size(), longest.size());
  EXPECT_TRUE(throws<DataError>([&] { read("a,b\n1,x" + longest + "\n"); }, {"line 2", "limit of 1048576 bytes"}));
  EXPECT_TRUE(throws<DataError>([&] { read("a,b\n1,\"" + longest + "\n2,3\n"); }, {"line 2", "does not close"}));
  EXPECT_EQ(read(repeated("1,", 99'999) + "1\n").names().back(), "column100000");
  EXPECT_TRUE(throws<DataError>([] { read(repeated("1,", 100'000) + "1\n"); }, {"limit of 100000 columns"}));
}

TEST(Table, ARowHasALimitOf32MiB) {
  // Each field with its comma is 1 MiB.
  const std::string longest = repeated(std::string((std::size_t{1} << 20U) - 1, 'x') + ",", 32);
  const std::string header = repeated("a,", 32) + "b\n";
  const ReadOptions options{.separator = ',', .header = true, .skip = 0};
  EXPECT_EQ(read(header + longest + "\n", options).rows(), 1);
  EXPECT_TRUE(
      throws<DataError>([&] { read(header + longest + "x\n", options); }, {"line 2", "limit of 33554432 bytes"}));
}

TEST(Table, AColumnMustBeThereExactlyOnce) {
  const Table table = read("a,b,b,x,X,GRÖSSE,Body mass\n1,2,3,4,5,6,7\n");
  EXPECT_EQ(table.numbers({"x", "X", "gro\u0308ße", "body_mass"}).values(), (Numbers{4, 5, 6, 7}));
  EXPECT_TRUE(throws<DataError>([&] { table.column("c"); }, {"no column \"c\"; its", "\"a\", \"b\""}));
  EXPECT_TRUE(throws<DataError>([&] { table.column("body_msas"); }, {"did you mean \"Body mass\"?"}));
  EXPECT_TRUE(throws<DataError>([&] { table.column("b"); }, {"2 columns named \"b\"", "--ignore"}));
  EXPECT_EQ(read("#n,b\n1,2\n").numbers({"n", "#n"}).values(), (Numbers{1, 1}));
  EXPECT_TRUE(throws<ShapeError>([] { Table({{"a", {1}}, {"b", {1, 2}}}).rows(); }, {"\"b\" has 2 rows"}));
}

TEST(Table, ASuggestionIsTheNearestNameOrNone) {
  const Words names{"speed", "spend", "flipper_length_mm", "x"};
  EXPECT_TRUE(contains(detail::suggestion("sped", names), {"\"speed\""}));
  EXPECT_TRUE(contains(detail::suggestion("flipper", names), {"\"flipper_length_mm\""}));
  EXPECT_EQ(detail::suggestion("y", names), "");
  EXPECT_EQ(detail::suggestion("weight", names), "");
}

TEST(Table, RowsKeepTheirPlacesThroughSelectingAndAppending) {
  Table table = read("a\n1\n\n2\n").select({1});
  table.append(Table({{.name = "a", .texts = {"x", " 4 "}}}));
  EXPECT_TRUE(all_near(table.column("a").values, {2, NAN, 4}, 0));
  EXPECT_EQ(table.column("a").texts, (Words{"", "x", ""}));
  EXPECT_TRUE(contains(table.place(0), {"line 4"}));
  EXPECT_TRUE(throws<DataError>([&] { table.append(Table({{"b", {1}}})); }, {"\"b\"", "the first had \"a\""}));
}

TEST(Table, ThePublicDataSetsReadAsTheyAre) {
  // The sizes are those that their publishers give.
  for (const auto& [name, rows, columns] : {std::tuple<std::string, int, int>{"lane2.txt", 1318, 2},
                                            {"geyser.csv", 299, 3},
                                            {"penguins.csv", 344, 8},
                                            {"hour.csv", 17379, 17},
                                            {"uci/concrete/data.txt", 1030, 9},
                                            {"uci/energy/data.txt", 768, 9},
                                            {"uci/kin8nm/data.txt", 8192, 9},
                                            {"uci/protein/data.txt", 45730, 10},
                                            {"uci/yacht/data.txt", 308, 7}}) {
    const auto path = outside_file(fmt::format("data/{}", name));
    if (!path) GTEST_SKIP() << "set MIXDEN_TEST_DATA";
    const Table table = read_table(*path);
    EXPECT_EQ(table.rows(), rows) << name;
    EXPECT_EQ(table.numbers({table.names().back()}).rows(), rows) << name;
    EXPECT_EQ(table.names().size(), columns) << name;
  }
}

}  // namespace
}  // namespace mixden::test
