#pragma once

#include <mixden/table.hpp>

#include "support/files.hpp"

namespace mixden::test {

/// The table that a file of this text holds.
inline Table read(std::string_view text, const ReadOptions& options = {}) {
  const Folder folder;
  return read_table(folder.write("t.csv", text), options);
}

}  // namespace mixden::test
