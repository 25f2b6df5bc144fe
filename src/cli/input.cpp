#include "cli/input.hpp"

#include "cli/output.hpp"
#include "data/blocks.hpp"
#include "data/row_progress.hpp"

namespace mixden::cli {

void for_each_block(const detail::Schema& schema, const ModelAndData& arguments,
                    const std::function<void(const Table& block, detail::Tally& tally)>& visit) {
  const std::unique_ptr<TableSource> source = schema.open(arguments.data, arguments.reading);
  detail::EvenBlocks blocks(*source, schema.block_rows());
  detail::Tally tally;
  {
    detail::RowProgress progress("Processing", true);
    while (const std::optional<Table> block = blocks.next()) {
      visit(*block, tally);
      progress.add(block->rows());
    }
  }
  tell_notes(source->notes());
  tell_notes(schema.notes(tally));
}

}  // namespace mixden::cli
