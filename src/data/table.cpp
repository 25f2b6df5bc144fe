#include "mixden/table.hpp"

#include <algorithm>
#include <cmath>

#include "core/fail.hpp"
#include "core/text.hpp"
#include "graph/node.hpp"

namespace mixden {

using namespace detail;

Table::Table(std::vector<Column> columns, std::string source, std::vector<std::size_t> lines)
    : columns_(std::move(columns)), source_(std::move(source)), lines_(std::move(lines)) {
  for (const Column& each : columns_) {
    if (each.values.size() == rows()) continue;
    fail<ShapeError>("column \"{}\" has {} rows, but \"{}\" has {}", each.name, each.values.size(), columns_[0].name,
                     rows());
  }
}

std::vector<std::string> Table::names() const {
  std::vector<std::string> result(columns_.size());
  std::ranges::transform(columns_, result.begin(), &Column::name);
  return result;
}

std::string Table::place(std::size_t row) const {
  return row < lines_.size() ? fmt::format("{}, line {}", source_, lines_[row])
                             : fmt::format("{}, row {}", source_, row);
}

const Table::Column& Table::column(const std::string& name) const {
  const auto count = std::ranges::count(columns_, name, &Column::name);
  if (count == 0)
    fail<DataError>("{} has no column \"{}\"; its columns are {}", source_, printable(name), list_names(names(), 30));
  if (count > 1) fail<DataError>("{} has {} columns named \"{}\"", source_, count, printable(name));
  return *std::ranges::find(columns_, name, &Column::name);
}

Tensor Table::numbers(const std::vector<std::string>& names) const {
  if (names.empty()) fail<ArgumentError>("no columns are named");
  Buffer buffer(float64, rows() * names.size(), Buffer::Uninitialized{});
  for (std::size_t k = 0; k < names.size(); ++k) {
    const Column& source = column(names[k]);
    for (std::size_t row = 0; row < rows(); ++row) {
      const double value = source.values[row];
      buffer.set(row * names.size() + k, value);
      if (std::isfinite(value)) continue;
      const std::string found =
          lines_.empty() ? fmt::format("{}", value) : fmt::format("\"{}\"", printable(source.first_text));
      fail<DataError>("{}, column \"{}\": {}", place(row), printable(source.name),
                      found == "\"\"" ? "the cell is empty; it needs a number" : found + " is not a finite number");
    }
  }
  return make_constant(std::move(buffer), {static_cast<int>(names.size())}, rows());
}

}  // namespace mixden
