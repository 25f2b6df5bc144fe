#include "data/arrow_field.hpp"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <cstring>
#include <utility>

#include "core/fail.hpp"
#include "data/arrow_numbers.hpp"
#include "data/arrow_times.hpp"
#include "data/cell_reader.hpp"
#include "data/cells.hpp"

// The layouts are those of https://arrow.apache.org/docs/format/Columnar.html, and CDataInterface.html there has the
// formats.
namespace mixden::detail {
namespace {

using Column = Table::Column;
using Reader = ArrowField::Reader;

/// Reads by copying, since Arrow's buffers need not be aligned.
template <class T>
T item(const char* buffer, std::size_t place) {
  T value;
  std::memcpy(&value, buffer + place * sizeof(T), sizeof(T));
  return value;
}

void set_text(Column& column, std::size_t row, std::string text) {
  column.texts.resize(column.values.size());
  column.texts[row] = std::move(text);
}

/// A reader that calls `set(values, place in values, column, row)` for each row that is not null.
template <class Set>
Reader each_value(Set set) {
  return [set](const ArrowSlice& slice, Column& column) mutable {
    column.values.assign(slice.rows, NAN);
    for (std::size_t row = 0; row < slice.rows; ++row) {
      if (!slice.is_null(row)) set(slice.buffer(1), slice.place(row), column, row);
    }
  };
}

template <class T>
Reader numbers() {
  return each_value([](const char* data, std::size_t place, Column& column, std::size_t row) {
    const T value = item<T>(data, place);
    column.values[row] = static_cast<double>(value);
    if constexpr (std::is_integral_v<T> && sizeof(T) == 8) {
      if (std::abs(column.values[row]) >= first_inexact) set_text(column, row, std::to_string(value));
    }
  });
}

Reader halves() {
  return each_value([](const char* data, std::size_t place, Column& column, std::size_t row) {
    column.values[row] = half_value(item<std::uint16_t>(data, place));
  });
}

Reader decimals(const DecimalType& type) {
  return each_value([type](const char* data, std::size_t place, Column& column, std::size_t row) {
    const char* const stored = data + place * type.bytes;
    column.values[row] = type.value(stored);
    if (type.scale <= 0 && std::abs(column.values[row]) >= first_inexact) set_text(column, row, type.text(stored));
    if (!column.verbatim.empty()) column.verbatim[row] = type.text(stored);
  });
}

Reader durations(std::int64_t ticks) {
  return each_value([ticks](const char* data, std::size_t place, Column& column, std::size_t row) {
    // Whole seconds and the rest are converted apart, so that a duration gives the same number in every unit.
    const auto [seconds, rest] = std::div(item<std::int64_t>(data, place), ticks);
    column.values[row] = static_cast<double>(seconds) + static_cast<double>(rest) / static_cast<double>(ticks);
  });
}

template <class T>
Reader times(std::string_view format) {
  return each_value(
      [write = TimeWriter(format)](const char* data, std::size_t place, Column& column, std::size_t row) mutable {
        set_text(column, row, write(item<T>(data, place)));
      });
}

/// A boolean gets both a text, which is the category that a CSV would give, and a number, for use as a weight or a
/// flag.
void read_booleans(const ArrowSlice& slice, Column& column) {
  column.values.assign(slice.rows, NAN);
  for (std::size_t row = 0; row < slice.rows; ++row) {
    if (slice.is_null(row)) continue;
    const bool is_true = slice.bit(slice.buffer(1), row);
    column.values[row] = is_true ? 1 : 0;
    set_text(column, row, is_true ? "true" : "false");
  }
}

void read_nulls(const ArrowSlice& slice, Column& column) { column.values.assign(slice.rows, NAN); }

template <class Offset>
std::string_view string_at(const ArrowSlice& slice, std::size_t place) {
  const auto begin = item<Offset>(slice.buffer(1), place);
  const auto end = item<Offset>(slice.buffer(1), place + 1);
  if (begin < 0 || end < begin) fail<DataError>("the offsets of its strings are out of order");
  return begin == end ? "" : std::string_view(slice.buffer(2) + begin, end - begin);
}

/// A string view has 16 bytes: the length, and then a short string itself, or a long one's first four bytes, buffer and
/// offset.
std::string_view viewed_string_at(const ArrowSlice& slice, std::size_t place) {
  constexpr std::int32_t longest_inline = 12;
  const char* const view = slice.buffer(1) + 16 * place;
  const auto [length, start, buffer, offset] = item<std::array<std::int32_t, 4>>(view, 0);
  if (length >= 0 && length <= longest_inline) return {view + 4, static_cast<std::size_t>(length)};
  // The last buffer lists the sizes of those that hold strings.
  if (length < 0 || offset < 0 || buffer < 0 || buffer >= slice.array.n_buffers - 3 ||
      std::int64_t{offset} + length > item<std::int64_t>(slice.buffer(slice.array.n_buffers - 1), buffer))
    fail<DataError>("one of its strings lies outside its buffers");
  return {slice.buffer(2 + buffer) + offset, static_cast<std::size_t>(length)};
}

/// Strings are parsed as a text file's cells are, since they may hold dates, amounts or numbers.
Reader strings(std::string_view (*at)(const ArrowSlice&, std::size_t), char decimal) {
  return [=](const ArrowSlice& slice, Column& column) {
    CellReader cells({decimal == 0 ? '.' : decimal, decimal != 0}, {});
    for (std::size_t row = 0; row < slice.rows; ++row) {
      const std::string_view text = slice.is_null(row) ? "" : at(slice, slice.place(row));
      cells.add(text, column);
      if (!column.verbatim.empty()) column.verbatim[row] = text;
    }
    if (!column.texts.empty()) column.texts.resize(slice.rows);
  };
}

Reader dictionary(Reader read_indices, Reader read_entries) {
  return
      [indices = std::move(read_indices), entries = std::move(read_entries)](const ArrowSlice& slice, Column& column) {
        if (!slice.array.dictionary) fail<DataError>("it lacks its dictionary");
        Column codes;
        indices(slice, codes);
        entries(ArrowSlice(*slice.array.dictionary, codes.values), column);
      };
}

Reader integers(std::string_view format) {
  if (format == "c") return numbers<std::int8_t>();
  if (format == "C") return numbers<std::uint8_t>();
  if (format == "s") return numbers<std::int16_t>();
  if (format == "S") return numbers<std::uint16_t>();
  if (format == "i") return numbers<std::int32_t>();
  if (format == "I") return numbers<std::uint32_t>();
  if (format == "l") return numbers<std::int64_t>();
  return format == "L" ? numbers<std::uint64_t>() : nullptr;
}

Reader temporals(std::string_view format) {
  if (format == "tdD" || format == "tts" || format == "ttm") return times<std::int32_t>(format);
  if (format == "tdm" || format == "ttu" || format == "ttn") return times<std::int64_t>(format);
  const std::int64_t ticks = format.size() > 2 ? ticks_per_second(format[2]) : 0;
  if (ticks > 0 && format.starts_with("tD")) return durations(ticks);
  const bool is_timestamp = ticks > 0 && format.starts_with("ts") && format.substr(3).starts_with(':');
  return is_timestamp ? times<std::int64_t>(format) : nullptr;
}

[[noreturn]] void refuse(std::string_view format) {
  constexpr std::array<std::pair<std::string_view, std::string_view>, 10> kinds{{{"+s", "structs"},
                                                                                 {"+m", "maps"},
                                                                                 {"+u", "unions"},
                                                                                 {"+r", "runs of values"},
                                                                                 {"+", "lists"},
                                                                                 {"z", "bytes"},
                                                                                 {"Z", "bytes"},
                                                                                 {"vz", "bytes"},
                                                                                 {"w:", "bytes"},
                                                                                 {"ti", "calendar intervals"}}};
  for (const auto& [start, what] : kinds) {
    if (format.starts_with(start)) fail<DataError>("it holds {}, not numbers, strings or times", what);
  }
  fail<DataError>("its type of Arrow, \"{}\", is unknown", printable(format));
}

Reader reader_for(const ArrowSchema& schema, char decimal) {
  const std::string_view format = schema.format;
  // pandas stores a period as a count of months or other units, which would pass for a number.
  if (metadata_of(schema, "ARROW:extension:name") == "pandas.period")
    fail<DataError>("it holds periods of pandas, which .dt.to_timestamp() turns into dates");
  if (const Reader reader = integers(format))
    return schema.dictionary ? dictionary(reader, reader_for(*schema.dictionary, decimal)) : reader;
  if (Reader reader = temporals(format)) return reader;
  if (const std::optional<DecimalType> type = DecimalType::of(format)) return decimals(*type);
  if (format == "g") return numbers<double>();
  if (format == "f") return numbers<float>();
  if (format == "e") return halves();
  if (format == "b") return read_booleans;
  if (format == "n") return read_nulls;
  if (format == "u") return strings(string_at<std::int32_t>, decimal);
  if (format == "U") return strings(string_at<std::int64_t>, decimal);
  if (format == "vu") return strings(viewed_string_at, decimal);
  refuse(format);
}

}  // namespace

std::optional<std::string_view> metadata_of(const ArrowSchema& schema, std::string_view key) {
  // The metadata is the number of pairs, and then each key and value after its length.
  const char* at = schema.metadata;
  const auto number = [&] { return item<std::int32_t>(std::exchange(at, at + sizeof(std::int32_t)), 0); };
  const auto text = [&] {
    const std::size_t size = number();
    return std::string_view(std::exchange(at, at + size), size);
  };
  for (std::int32_t left = at ? number() : 0; left > 0; --left) {
    const std::string_view name = text();
    if (const std::string_view value = text(); name == key) return value;
  }
  return std::nullopt;
}

ArrowSlice::ArrowSlice(const ArrowArray& whole, std::size_t first, std::size_t count)
    : array(whole),
      rows(count),
      start_(whole.offset + first),
      validity_(whole.null_count != 0 && whole.n_buffers > 0 ? static_cast<const char*>(whole.buffers[0]) : nullptr) {
  if (array.offset < 0 || std::cmp_less(array.length, first + rows))
    fail<DataError>("it has {} rows from row {} on, but {} are needed", array.length, array.offset, first + rows);
}

ArrowSlice::ArrowSlice(const ArrowArray& dictionary, const std::vector<double>& indices)
    : ArrowSlice(dictionary, 0, 0) {
  for (const double index : indices) {
    if (index < 0 || index >= static_cast<double>(array.length))
      fail<DataError>("it has the index {} in a dictionary of {}", index, array.length);
  }
  rows = indices.size();
  indices_ = indices.data();
}

const char* ArrowSlice::buffer(std::int64_t index) const {
  if (index >= array.n_buffers || !array.buffers[index]) fail<DataError>("it lacks a buffer that its type has");
  return static_cast<const char*>(array.buffers[index]);
}

ArrowField::ArrowField(const ArrowSchema& schema, char decimal)
    : heading{.name = schema.name ? schema.name : "",
              .arrow_format = (schema.dictionary ? *schema.dictionary : schema).format} {
  try {
    reader_ = reader_for(schema, decimal);
    // mixden-arrow sets the key "mixden:categorical" where Parquet has stored a dictionary as plain values.
    heading.is_categorical =
        schema.dictionary || heading.arrow_format == "b" || metadata_of(schema, "mixden:categorical");
  } catch (const DataError& error) {
    heading.problem = error.what();
  }
}

Column ArrowField::read(const ArrowArray& array, std::size_t first, std::size_t rows) const {
  Column column = heading;
  if (!reader_) column.values.assign(rows, NAN);
  if (!reader_ || rows == 0) return column;
  if (is_verbatim) column.verbatim.resize(rows);
  try {
    reader_(ArrowSlice(array, first, rows), column);
  } catch (const DataError& error) {
    fail<DataError>("the column \"{}\" is malformed: {}", printable(heading.name), error.what());
  }
  // Only strings and decimals have a spelling of their own.
  for (std::size_t row = 0; row < column.verbatim.size(); ++row) {
    if (column.verbatim[row].empty()) column.verbatim[row] = label_at(column, row);
  }
  return column;
}

}  // namespace mixden::detail

mixden::Table::Column mixden::read_arrow_column(const ArrowSchema& schema, const ArrowArray& array) {
  return detail::ArrowField(schema, 0).read(array, 0, std::max<std::int64_t>(array.length, 0));
}
