// Tables and arrays on their way in and out.
#include <cmath>

#include "bindings.hpp"
#include "mixden/arrow.hpp"

namespace mixden::python {
namespace {

using namespace py::literals;
using Column = Table::Column;

/// The format, the length and the buffers of an array in Arrow's layout. The first buffer has a bit for each cell that
/// is not missing.
using ArrowLayout = std::tuple<std::string, std::int64_t, std::vector<py::array>>;

/// Describes the memory of a `ArrowLayout`, which must outlive it.
struct Described {
  Described(const std::string& name, const ArrowLayout& layout) {
    const auto& [format, length, arrays] = layout;
    for (const py::array& each : arrays) buffers.push_back(each.data());
    schema.format = format.c_str();
    schema.name = name.c_str();
    array.length = length;
    array.null_count = -1;
    array.n_buffers = std::ssize(buffers);
    array.buffers = buffers.data();
  }

  std::vector<const void*> buffers;
  ArrowSchema schema{};
  ArrowArray array{};
};

Column read_layout(const std::string& name, const ArrowLayout& cells, const std::optional<ArrowLayout>& dictionary) {
  Described column(name, cells);
  std::optional<Described> entries;
  if (dictionary) {
    entries.emplace(name, *dictionary);
    column.schema.dictionary = &entries->schema;
    column.array.dictionary = &entries->array;
  }
  return read_arrow_column(column.schema, column.array);
}

std::vector<Column> read_stream(const py::capsule& capsule) {
  auto* const stream = static_cast<ArrowArrayStream*>(PyCapsule_GetPointer(capsule.ptr(), "arrow_array_stream"));
  if (!stream) throw py::error_already_set();
  // The producer may have threads of its own that call Python.
  const py::gil_scoped_release released;
  return read_table(*open_arrow(stream)).columns();
}

/// Texts that are not read as a file's cells are, so that NA and 1.0 are classes like any other.
Column labels_column(Texts labels) {
  std::vector<double> no_numbers(labels.size(), NAN);
  return {.name = "", .values = std::move(no_numbers), .texts = std::move(labels), .is_categorical = true};
}

bool has_word_at(const Column& column, std::size_t row) {
  return !column.texts.empty() && !column.texts[row].empty() && std::isnan(column.values[row]);
}

std::optional<std::string> first_word(const Column& column) {
  for (std::size_t row = 0; row < column.values.size(); ++row) {
    if (has_word_at(column, row)) return column.texts[row];
  }
  return std::nullopt;
}

py::list cells_of(const Predictions::Column& column) {
  if (!column.regions.empty()) return to_list(column.regions);
  return column.sets.empty() ? py::cast(column.texts) : py::cast(column.sets);
}

}  // namespace

Array to_array(const Tensor& tensor) {
  std::vector<py::ssize_t> shape{static_cast<py::ssize_t>(tensor.rows())};
  shape.insert(shape.end(), tensor.shape().begin(), tensor.shape().end());
  return Array(shape, tensor.values().data());
}

py::list to_list(const std::vector<std::vector<Interval>>& regions) {
  py::list rows;
  for (const std::vector<Interval>& region : regions) {
    py::list intervals;
    for (const auto& [low, high] : region) intervals.append(py::make_tuple(low, high));
    rows.append(intervals);
  }
  return rows;
}

Table to_table(const py::dict& columns) {
  std::vector<Column> all;
  for (const auto& [name, column] : columns)
    all.emplace_back(column.cast<const Column&>()).name = name.cast<std::string>();
  return Table(std::move(all));
}

py::dict to_dict(const std::vector<Predictions>& blocks) {
  py::dict columns;
  for (std::size_t k = 0; k < blocks.at(0).columns.size(); ++k) {
    std::vector<double> numbers;
    py::list others;
    for (const Predictions& block : blocks) {
      numbers.insert(numbers.end(), block.columns[k].numbers.begin(), block.columns[k].numbers.end());
      others.attr("extend")(cells_of(block.columns[k]));
    }
    const py::str name(blocks[0].columns[k].name);
    if (columns.contains(name))
      detail::fail<ArgumentError>("the result would have the column \"{}\" twice", blocks[0].columns[k].name);
    columns[name] = others.empty() ? py::object(Array(std::ssize(numbers), numbers.data())) : others;
  }
  return columns;
}

void bind_columns(py::module_& module) {
  py::class_<Column>(module, "Column")
      .def_static("of_layout", read_layout, "name"_a, "cells"_a, "dictionary"_a)
      .def_static("of_stream", read_stream, "capsule"_a)
      .def_static("of_labels", labels_column, "labels"_a)
      .def_readonly("name", &Column::name)
      .def_readonly("problem", &Column::problem)
      .def("numbers", [](const Column& self) { return Array(std::ssize(self.values), self.values.data()); })
      .def("labels", labels_of)
      .def("first_word", first_word)
      .def("__len__", [](const Column& self) { return self.values.size(); });
}

}  // namespace mixden::python
