#include "mixden/table.hpp"

#include "support/checks.hpp"
#include "support/files.hpp"

namespace mixden::test {
namespace {

Table read(std::string_view text) {
  const Folder folder;
  return read_table(folder.write("t.csv", text));
}

TEST(Table, CommonFormsGiveTheSameNumbers) {
  for (const char* text :
       {"a,b\n1,2.5\n-3,4e2\n", "a\tb\r\n\r\n1\t2.5\r\n-3\t400\r\n\r\n", "a;b\r1;2.5\r-3;+400",
        "\xEF\xBB\xBF\"a\",\"b\"\n\"1\",2.5\n,\n-3,400", " a , b \n 1 , 2.5 \n -3 , 400 \n",
        "note,b,a\n\"x, \"\"y\"\"\nz\",2.5,1\nsaid \"no\",400,-3\n", "a\tb\tc,d,e\n1\t2.5\tx\n-3\t400\ty\n"}) {
    EXPECT_EQ(read(text).numbers({"a", "b"}).values(), (std::vector{1.0, 2.5, -3.0, 400.0})) << text;
  }
}

TEST(Table, NumbersKeepEveryDigit) {
  EXPECT_EQ(read("t\n1700000000.123456\n").numbers({"t"}).item(), 1700000000.123456);
}

TEST(Table, ABadCellNamesItsLineAndColumn) {
  for (const std::string cell : {"fast", "1.2.3", "0x10", "nan", "inf", "1e999", "1 2", "+-1"}) {
    const Table table = read("note,b\n\"two\nlines\",1\n\nc," + cell + "\n");
    EXPECT_TRUE(throws<DataError>([&] { table.numbers({"b"}); }, {"t.csv, line 5, column \"b\"", cell}));
  }
  EXPECT_TRUE(throws<DataError>([] { read("a,b\n1,\n").numbers({"b"}); }, {"line 2", "empty"}));
  EXPECT_TRUE(throws<DataError>([] { read("a;b\n1,5;2\n").numbers({"a"}); }, {"line 2", "\"1,5\""}));
  EXPECT_TRUE(throws<DataError>([] { read("a,b\n\x1B[2J,1\n").numbers({"a"}); }, {"\\x1B[2J"}));
}

TEST(Table, AMalformedFileNamesTheCause) {
  EXPECT_TRUE(throws<DataError>([] { read("\n\n"); }, {"t.csv is empty"}));
  EXPECT_TRUE(throws<DataError>([] { read("a,b\n1,2\n3\n"); }, {"line 3", "1 field(s)", "header has 2"}));
  EXPECT_TRUE(throws<DataError>([] { read("a,b\n1,\"2\n3,4\n"); }, {"line 2", "never closes"}));
  EXPECT_TRUE(throws<DataError>([] { read("a,b\n1,\"2\"3\n"); }, {"line 2", "closing quote"}));
  EXPECT_TRUE(throws<DataError>([] { read(std::string("\xFF\xFEx\0", 4)); }, {"UTF-16"}));
  EXPECT_TRUE(throws<FileError>([] { read_table("no/such.csv"); }, {"no/such.csv", "No such file"}));
  EXPECT_TRUE(throws<FileError>([] { read_table("."); }, {"Is a directory"}));
}

TEST(Table, AColumnMustBeThereExactlyOnce) {
  const Table table = read("a,b,b\n1,2,3\n");
  EXPECT_TRUE(throws<DataError>([&] { table.column("c"); }, {"no column \"c\"", "\"a\", \"b\""}));
  EXPECT_TRUE(throws<DataError>([&] { table.column("b"); }, {"2 columns named \"b\""}));
  EXPECT_TRUE(throws<ShapeError>([] { Table({{"a", {1}}, {"b", {1, 2}}}).rows(); }, {"\"b\" has 2 rows"}));
}

}  // namespace
}  // namespace mixden::test
