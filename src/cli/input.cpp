#include "cli/input.hpp"

#include <fmt/core.h>

#include "cli/output.hpp"
#include "data/blocks.hpp"

namespace mixden::cli {

void for_each_block(const detail::Schema& schema, const ModelAndData& arguments,
                    const std::function<void(const Table& block, detail::Tally& tally)>& visit) {
  const std::unique_ptr<DataSource> source = open_table(arguments.data, arguments.reading);
  detail::EvenBlocks blocks(*source, schema.block_rows());
  detail::Tally tally;
  {
    detail::RowProgress progress("Processing", true);
    while (const std::optional<Table> block = blocks.next()) {
      visit(*block, tally);
      progress.add(block->rows());
    }
  }
  for (const auto& lines : {source->notes(), schema.notices(tally)}) {
    for (const std::string& line : lines) tell(fmt::format("note: {}", line));
  }
}

}  // namespace mixden::cli
