#include "mixden/table.hpp"

#include <algorithm>
#include <cmath>

#include "core/fail.hpp"
#include "core/names.hpp"
#include "core/text.hpp"
#include "data/blocks.hpp"
#include "data/cell_reader.hpp"
#include "data/cells.hpp"
#include "data/sources.hpp"
#include "graph/node.hpp"

namespace mixden {

using namespace detail;

namespace {

void read_texts(Table::Column& column) {
  CellReader cells({}, {});
  for (const std::string& text : std::exchange(column.texts, {})) cells.add(text, column);
  if (!column.texts.empty()) column.texts.resize(column.values.size());
}

template <class T>
std::vector<T> selected(const std::vector<T>& all, const std::vector<std::size_t>& rows) {
  std::vector<T> some(all.empty() ? 0 : rows.size());
  for (std::size_t k = 0; k < some.size(); ++k) some[k] = all[rows[k]];
  return some;
}

using Spellings = decltype(Table::Column::spellings);

Spellings selected(const Spellings& all, const std::vector<std::size_t>& rows) {
  Spellings some;
  auto at = all.begin();
  for (std::size_t k = 0; !all.empty() && k < rows.size(); ++k) {
    // Consecutive rows need no search.
    if (k == 0 || rows[k] != rows[k - 1] + 1)
      at = std::ranges::lower_bound(all, rows[k], {}, &Spellings::value_type::first);
    if (at != all.end() && at->first == rows[k]) some.emplace_back(k, (at++)->second);
  }
  return some;
}

void check_spellings(const Table::Column& column) {
  for (std::size_t least = 0; const auto& [row, spelling] : column.spellings) {
    if (row < least || row >= column.values.size())
      fail<ShapeError>("the spellings of column \"{}\" are not in the order of its rows, or beyond them", column.name);
    least = row + 1;
  }
}

/// Either list is empty if none of its cells has a text.
void append_texts(std::vector<std::string>& texts, std::size_t rows, std::vector<std::string>& more,
                  std::size_t more_rows) {
  if (texts.empty() && more.empty()) return;
  texts.resize(rows);
  std::ranges::move(more, std::back_inserter(texts));
  texts.resize(rows + more_rows);
}

}  // namespace

Table::Table(std::vector<Column> columns) : Table(std::move(columns), Origin()) {}

Table::Table(std::vector<Column> columns, Origin origin) : columns_(std::move(columns)), origin_(std::move(origin)) {
  for (Column& each : columns_) {
    if (each.values.empty()) read_texts(each);
    for (const std::size_t size : {each.values.size(), each.texts.empty() ? rows() : each.texts.size(),
                                   each.verbatim.empty() ? rows() : each.verbatim.size()}) {
      if (size != rows())
        fail<ShapeError>("column \"{}\" has {} rows, but \"{}\" has {}", each.name, size, columns_[0].name, rows());
    }
    check_spellings(each);
    keys_.emplace_back(name_key(each.name), keys_.size());
  }
  std::ranges::sort(keys_);
  if (!origin_.positions.empty() && origin_.positions.size() != rows())
    fail<ShapeError>("{} has {} rows, but {} positions", source(), rows(), origin_.positions.size());
}

std::vector<std::string> Table::names() const {
  std::vector<std::string> result(columns_.size());
  std::ranges::transform(columns_, result.begin(), &Column::name);
  return result;
}

std::string Table::place(std::size_t row) const {
  return fmt::format("{}, {} {}", source(), origin_.unit,
                     row < origin_.positions.size() ? origin_.positions[row] : row);
}

std::vector<std::size_t> Table::matches(const std::string& name) const {
  std::vector<std::size_t> alike;
  std::vector<std::size_t> exact;
  for (const auto& [key, index] :
       std::ranges::equal_range(keys_, name_key(name), {}, &std::pair<std::string, std::size_t>::first)) {
    (columns_[index].name == name ? exact : alike).push_back(index);
  }
  if (!alike.empty() || !exact.empty()) return exact.empty() ? alike : exact;
  // The reader takes a leading # off a header, so the name may be asked for with it.
  if (const std::size_t start = name.find_first_not_of("# "); name.starts_with('#') && start != std::string::npos)
    return matches(name.substr(start));
  for (std::size_t k = 0; k < columns_.size(); ++k) {
    if (columns_[k].name.empty() && name == numbered_column(k)) return {k};
  }
  return {};
}

bool Table::has_column(const std::string& name) const { return !matches(name).empty(); }

const Table::Column& Table::column(const std::string& name) const {
  const std::vector<std::size_t> found = matches(name);
  if (found.size() > 1) {
    fail<DataError>("{} has {} columns named \"{}\"; rename them, or leave them out of the fit with --ignore", source(),
                    found.size(), printable(name));
  }
  if (!found.empty() && !columns_[found[0]].problem.empty())
    fail<DataError>("{}: cannot use the column \"{}\": {}", source(), printable(name), columns_[found[0]].problem);
  if (!found.empty()) return columns_[found[0]];
  const bool is_numbered = !columns_.empty() && columns_[0].name == numbered_column(0);
  fail<DataError>("{} has no column \"{}\"{}; its columns are {}{}", source(), printable(name),
                  suggestion(name, names()), list_names(names(), 30),
                  is_numbered ? ". If its first line is a header, say so with --header" : "");
}

Tensor Table::numbers(const std::vector<std::string>& names) const {
  if (names.empty()) fail<ArgumentError>("no columns are named");
  Buffer buffer(float64, rows() * names.size(), Buffer::Uninitialized{});
  for (std::size_t k = 0; k < names.size(); ++k) {
    const Column& cells = column(names[k]);
    for (std::size_t row = 0; row < rows(); ++row) {
      if (!std::isfinite(cells.values[row])) reject_cell(*this, cells, row, why_not_a_number(cells, row));
      buffer.set(row * names.size() + k, cells.values[row]);
    }
  }
  return make_constant(std::move(buffer), {static_cast<int>(names.size())}, rows());
}

Table Table::subrows(std::size_t first, std::size_t count) const {
  if (first > rows() || count > rows() - first)
    fail<ShapeError>("cannot take {} rows from row {} of a table with {}", count, first, rows());
  return select(detail::row_range(first, first + count));
}

Table Table::select(const std::vector<std::size_t>& rows) const {
  for (const std::size_t row : rows) require(row < this->rows(), "a row", row, "within the table");
  Table part;
  for (const Column& each : columns_) {
    part.columns_.push_back({each.name, selected(each.values, rows), selected(each.texts, rows),
                             selected(each.verbatim, rows), each.day_first, selected(each.spellings, rows),
                             each.is_categorical, each.problem, each.arrow_format});
  }
  part.keys_ = keys_;
  part.origin_ = with_positions(origin_, origin_.positions.empty() ? rows : selected(origin_.positions, rows));
  return part;
}

void Table::append(Table more) {
  if (!std::ranges::equal(columns_, more.columns_, {}, &Column::name, &Column::name)) {
    fail<DataError>("a block of {} has the columns {}, but the first had {}", source(), list_names(more.names()),
                    list_names(names()));
  }
  const std::size_t before = rows();
  for (std::size_t k = 0; k < columns_.size(); ++k) {
    Column& added = more.columns_[k];
    columns_[k].values.insert(columns_[k].values.end(), added.values.begin(), added.values.end());
    append_texts(columns_[k].texts, before, added.texts, more.rows());
    append_texts(columns_[k].verbatim, before, added.verbatim, more.rows());
    for (auto& [row, spelling] : added.spellings) columns_[k].spellings.emplace_back(before + row, std::move(spelling));
    if (!columns_[k].day_first) columns_[k].day_first = added.day_first;
  }
  if (origin_.decimal == 0) origin_.decimal = more.origin_.decimal;
  std::vector<std::size_t>& positions = origin_.positions;
  const std::vector<std::size_t>& added = more.origin_.positions;
  if (positions.empty() && added.empty()) return;
  while (positions.size() < before) positions.push_back(positions.size());
  positions.insert(positions.end(), added.begin(), added.end());
  while (positions.size() < rows()) positions.push_back(positions.size());
}

std::vector<std::string> labels_of(const Table::Column& column) {
  std::vector<std::string> labels(column.values.size());
  for (std::size_t row = 0; row < labels.size(); ++row) {
    labels[row] =
        detail::is_missing(column, row) ? std::string(detail::spelling_at(column, row)) : detail::label_at(column, row);
  }
  return labels;
}

}  // namespace mixden
