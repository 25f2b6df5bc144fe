#include "estimator/training_rows.hpp"

#include <algorithm>

#include "core/fail.hpp"
#include "core/text.hpp"
#include "data/blocks.hpp"
#include "data/cells.hpp"
#include "estimator/scorer.hpp"

namespace mixden::detail {
namespace {

/// Adds the marks of missing cells that the reader was told, so that the model remembers them.
void add_marks(std::vector<std::string>& marks, const Table& block) {
  for (const std::string& mark : block.origin().told.missing) {
    if (std::ranges::count(marks, mark) == 0) marks.push_back(mark);
  }
}

/// Takes the rows of weight 0 out of `rows`, and returns their number.
std::size_t drop_weightless(const Table& block, std::vector<std::size_t>& rows, const EstimatorOptions& options) {
  if (options.weight.empty()) return 0;
  const std::vector<double>& weights = block.column(options.weight).values;
  return std::erase_if(rows, [&](std::size_t row) { return weights[row] == 0; });
}

/// Advice on a mark such as NA, if it stands in a target of classes; else nothing.
std::string advice_on_marks(const Table& block, const std::vector<std::string>& targets) {
  for (const std::string& target : targets) {
    const Table::Column& column = block.column(target);
    const auto is_mark = [&](const auto& spelt) { return is_missing(column, spelt.first); };
    const auto found = column.texts.empty() ? column.spellings.end() : std::ranges::find_if(column.spellings, is_mark);
    if (found != column.spellings.end())
      return fmt::format("; if {0} is a class, say --not-missing {0}", printable(found->second));
  }
  return "";
}

void add_rows(TableStore& store, Table block, const std::vector<std::size_t>& rows) {
  store.add(rows.size() == block.rows() ? std::move(block) : block.select(rows));
}

}  // namespace

TableStore read_training_rows(TableSource& source, EstimatorOptions& options, const std::optional<Schema>& schema,
                              bool keeps_weightless, std::size_t memory_bytes, const Notices& notices) {
  TableStore store(memory_bytes);
  std::size_t rows = 0;
  std::size_t weightless = 0;
  std::string advice;
  ClassWatch watch(options);
  // Whether rows are stored whose target is a mark such as NA, which may yet prove to be no class.
  bool has_doubtful_rows = false;
  {
    RowProgress progress("Reading", notices);
    while (std::optional<Table> block = source.next()) {
      give_places(*block, rows);
      rows += block->rows();
      progress.add(block->rows());
      if (!schema) add_marks(options.missing, *block);
      if (!options.missing.empty()) block = without_marks(*block, options.missing);
      watch.add(*block);
      std::vector<std::size_t> kept =
          schema ? schema->observed_rows(*block) : observed_rows(*block, options, watch.candidates());
      has_doubtful_rows |= !schema && kept.size() > observed_rows(*block, options, {}).size();
      if (!schema && advice.empty()) advice = advice_on_marks(*block, options.targets);
      if (!keeps_weightless) weightless += drop_weightless(*block, kept, options);
      add_rows(store, std::move(*block), kept);
    }
  }
  if (has_doubtful_rows) {
    TableStore all = std::exchange(store, TableStore(memory_bytes));
    for (std::size_t index = 0; index < all.blocks(); ++index) {
      const Table& block = all.block(index);
      add_rows(store, block, observed_rows(block, options, watch.classes()));
    }
  }
  if (std::ranges::any_of(watch.classes(), [](const auto& marks) { return !marks.empty(); })) advice.clear();
  notices.tell(Notice::Kind::note, source.notes());
  const Table& heading = store.heading();
  if (store.rows() == 0 && weightless > 0) refuse_no_weight(heading.source());
  if (store.rows() == 0) refuse_no_rows(heading.source(), rows);
  if (weightless > 0) notices.tell(Notice::Kind::info, {fmt::format("left out {} row(s) of weight 0", weightless)});
  for (const std::string& name : side_columns(options)) heading.column(name);
  const std::size_t left_out = rows - weightless - store.rows();
  const std::string count = left_out > 0 ? left_out_note(left_out, rows) + advice : fmt::format("{} rows", rows);
  notices.tell(left_out > 0 ? Notice::Kind::note : Notice::Kind::info,
               {fmt::format("{}: {}", heading.source(), count)});
  return store;
}

}  // namespace mixden::detail
