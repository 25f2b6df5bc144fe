#pragma once

#include <functional>

#include "cli/commands.hpp"
#include "estimator/schema.hpp"

namespace mixden::cli {

/// Shows `visit` the rows of the data in blocks, whose size depends on the model alone; a table without rows gives one
/// empty block. Then tells the user what the reader met and, by way of the tally, what the encoder did.
void for_each_block(const detail::Schema& schema, const ModelAndData& arguments,
                    const std::function<void(const Table& block, detail::Tally& tally)>& visit);

}  // namespace mixden::cli
