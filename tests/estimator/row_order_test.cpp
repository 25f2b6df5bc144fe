#include "estimator/row_order.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "estimator/schema.hpp"
#include "support/checks.hpp"
#include "support/files.hpp"

namespace mixden::test {
namespace {

using Indices = std::vector<std::size_t>;

template <class Line>
Table rows_of(std::string text, int rows, Line line) {
  for (int k = 0; k < rows; ++k) text += fmt::format("\n{}", line(k));
  const Folder folder;
  return read_table(folder.write("t.csv", text));
}

struct Ordered {
  Ordered(const Table& table, EstimatorOptions options, std::size_t pieces) {
    options.targets = {"y"};
    // In blocks that part the groups and series.
    const detail::Pass pass = [&](const auto& visit) {
      for (std::size_t first = 0; first < table.rows(); first += 7)
        visit(table.subrows(first, std::min<std::size_t>(7, table.rows() - first)));
    };
    const detail::RowOrder order(options, detail::Encoder::learn(detail::request_for(options), pass), pass);
    folds = detail::folds_of(order.places(table, 0), pieces, order.is_in_time());
    for (const std::string& note : order.notes()) notes += note;
  }

  std::vector<detail::Fold> folds;
  std::string notes;
};

template <class Key>
std::set<std::size_t> keys_of(const Indices& rows, Key key) {
  std::set<std::size_t> keys;
  for (const std::size_t row : rows) keys.insert(key(row));
  return keys;
}

template <class Key>
void expect_apart(const Ordered& ordered, std::size_t keys, Key key) {
  for (const auto& [kept, held] : ordered.folds) EXPECT_EQ(keys_of(kept, key).size() + keys_of(held, key).size(), keys);
}

TEST(RowOrder, CopiesAndGroupsStayOnOneSide) {
  const Table copies = rows_of("x,y", 100, [](int k) { return fmt::format("0.{0}1,1.{0}1", k % 50); });
  const Ordered random(copies, {}, 5);
  ASSERT_EQ(random.folds.size(), 5);
  EXPECT_EQ(random.folds[2].held.size(), 20);
  expect_apart(random, 50, [](std::size_t row) { return row % 50; });
  expect_apart(Ordered(copies, {.validate_on_tail = true}, 2), 50, [](std::size_t row) { return row % 50; });

  const Table groups = rows_of("g,x,y", 90, [](int k) { return fmt::format("g{},0.{},1", k % 9, k); });
  expect_apart(Ordered(groups, {.group = "g"}, 4), 9, [](std::size_t row) { return row % 9; });
  expect_apart(Ordered(groups, {.group = "g", .time = "x"}, 2), 9, [](std::size_t row) { return row % 9; });
  EXPECT_EQ(Ordered(groups, {.group = "g"}, 20).folds.size(), 9);
}

TEST(RowOrder, RowsThatAgreeByChanceAreNoCopies) {
  const Table table = rows_of("x,y", 400, [](int k) { return fmt::format("{},{}", k % 50, k % 3 == 0 ? 1 : 0); });
  const auto kind = [](std::size_t row) { return 2 * (row % 50) + (row % 3 == 0 ? 1 : 0); };
  EXPECT_GT(keys_of(Ordered(table, {}, 2).folds[0].held, kind).size(), 75);
}

TEST(RowOrder, TheLatestRowsOfEverySeriesAreHeldOut) {
  const auto month = [](std::size_t row) { return row % 12; };
  const std::set<std::size_t> last_quarter{9, 10, 11};
  const Table dated =
      rows_of("shop,month,y", 60, [](int k) { return fmt::format("s{},2024-{:02}-01,{}", k / 12, 1 + k % 12, k); });
  const Table undated = rows_of("shop,x,y", 60, [](int k) { return fmt::format("s{},0.5,{}", k / 12, k); });
  for (const Ordered& ordered : {Ordered(dated, {.time = "month"}, 4), Ordered(dated, {.validate_on_tail = true}, 4),
                                 Ordered(undated, {.validate_on_tail = true}, 4)}) {
    ASSERT_EQ(ordered.folds.size(), 3);
    EXPECT_EQ(keys_of(ordered.folds[2].held, month), last_quarter);
    EXPECT_EQ(ordered.folds[2].held.size(), 15);
    EXPECT_EQ(keys_of(ordered.folds[0].kept, month), (std::set<std::size_t>{0, 1, 2}));
  }
  EXPECT_TRUE(contains(Ordered(dated, {}, 2).notes, {"--time month"}));
  EXPECT_TRUE(throws<DataError>([&] { Ordered(dated, {.time = "shop"}, 2); }, {"\"shop\" must be dates or numbers"}));
}

TEST(RowOrder, OneSeriesKeepsItsOrderThoughACategoryHasRuns) {
  const Table table =
      rows_of("phase,day,y", 28, [](int k) { return fmt::format("p{},2024-01-{:02},{}", k / 14, 1 + k, k); });
  EXPECT_EQ(Ordered(table, {.validate_on_tail = true}, 7).folds.back().held, (Indices{24, 25, 26, 27}));
}

}  // namespace
}  // namespace mixden::test
