#pragma once

#include <string>
#include <vector>

#include "mixden/distribution.hpp"

// Writes the result of `predict` to standard output.
namespace mixden::cli {

/// One element of each row of a tensor, where NaN marks a value that is not there; or a region or a text for each row.
struct Column {
  std::string name;
  Tensor values{};
  int index = 0;
  std::vector<std::vector<Interval>> regions{};
  std::vector<std::string> texts{};
};

void write_csv(const std::vector<Column>& columns, std::size_t rows, bool with_header);
/// One object a line, with each row's distribution.
void write_json(const std::vector<Column>& columns, std::size_t rows, const Distribution& prediction);

}  // namespace mixden::cli
