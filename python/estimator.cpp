#include "mixden/estimator.hpp"

#include <pybind11/stl/filesystem.h>

#include "bindings.hpp"
#include "core/fail.hpp"
#include "core/text.hpp"
#include "mixden/callbacks.hpp"
#include "mixden/explanation.hpp"
#include "mixden/fit.hpp"

namespace mixden::python {
namespace {

using namespace py::literals;

/// Each column is an array of numbers, or a list of texts.
void add_columns(std::vector<Table::Column>& table, const std::vector<std::string>& names, const py::list& columns) {
  if (columns.size() != names.size())
    detail::fail<ShapeError>("{} column(s) were given for {}", columns.size(), detail::list_names(names));
  for (std::size_t k = 0; k < names.size(); ++k) {
    if (py::isinstance<py::list>(columns[k])) {
      table.push_back({.name = names[k], .texts = columns[k].cast<std::vector<std::string>>()});
    } else {
      const auto numbers = columns[k].cast<Array>();
      table.push_back({names[k], {numbers.data(), numbers.data() + numbers.size()}});
    }
  }
}

/// The names of X's columns, and the columns. Besides the features, they may hold weights and censoring.
using NamedColumns = std::pair<std::vector<std::string>, py::list>;

Table table_of(const Estimator& estimator, const NamedColumns& x, const std::optional<py::list>& y = {}) {
  std::vector<Table::Column> columns;
  add_columns(columns, x.first, x.second);
  if (y) add_columns(columns, estimator.options().targets, *y);
  return Table(std::move(columns));
}

Estimator create(const py::dict& given) {
  EstimatorOptions options;
  const std::span<const OptionDescription> known = describe_options();
  for (const auto& item : given) {
    const auto name = item.first.cast<std::string>();
    const auto option = std::ranges::find(known, name, &OptionDescription::name);
    if (option == known.end()) detail::fail<ArgumentError>("there is no option \"{}\"", name);
    const auto set = [&]<class T>(T EstimatorOptions::* field) { options.*field = item.second.cast<T>(); };
    try {
      std::visit(set, option->field);
    } catch (const py::cast_error&) {
      detail::fail<ArgumentError>("{} cannot be {}", name, py::repr(item.second).cast<std::string>());
    }
  }
  return Estimator(options);
}

py::dict as_dict(const EstimatorOptions& options) {
  py::dict values;
  for (const OptionDescription& option : describe_options())
    std::visit([&](auto field) { values[py::cast(option.name)] = options.*field; }, option.field);
  return values;
}

/// It trains a copy. So other Python threads may use the original meanwhile, and an interruption leaves it as it was.
std::unique_ptr<Estimator> trained(const Estimator& self, const NamedColumns& x, const py::list& y,
                                   std::optional<int> more_epochs, int threads,
                                   const std::optional<std::filesystem::path>& log_dir) {
  const Table table = table_of(self, x, y);
  return interruptibly([&] {
    auto copy = std::make_unique<Estimator>(self);
    EstimatorRun run{.threads = threads};
    if (log_dir) run.callbacks.emplace_back(TensorBoard(*log_dir));
    more_epochs ? copy->partial_fit(table, *more_epochs, run) : copy->fit(table, run);
    return copy;
  });
}

/// With what the user should know of the rows.
std::pair<Distribution, std::vector<std::string>> predict(const Estimator& self, const NamedColumns& x) {
  const Table table = table_of(self, x);
  return interruptibly([&] { return std::pair(self.predict(table), self.notes(table)); });
}

double score(const Estimator& self, const NamedColumns& x, const py::list& y) {
  const Table table = table_of(self, x, y);
  return interruptibly([&] { return self.score(table); });
}

/// As JSON, with what the user should know of the rows.
std::pair<std::string, std::vector<std::string>> explained(const Estimator& self, const NamedColumns& x,
                                                           const std::optional<py::list>& y,
                                                           std::optional<std::size_t> row, const std::string& target,
                                                           double quantile, std::uint64_t seed) {
  const Table table = table_of(self, x, y);
  const ExplainOptions options{target, quantile, seed};
  return interruptibly([&] {
    return std::pair(row ? to_json(explain_row(self, table, *row, options)) : to_json(explain(self, table, options)),
                     self.notes(table));
  });
}

}  // namespace

void bind_estimator(py::module_& module) {
  module.def("default_options", [] { return as_dict({}); });

  const py::call_guard<py::gil_scoped_release> without_gil;
  py::class_<Estimator>(module, "Estimator")
      .def(py::init(&create), "options"_a)
      .def_static("load", &Estimator::load, "path"_a, without_gil)
      .def("save", &Estimator::save, "path"_a, without_gil)
      .def("trained", trained, "x"_a, "y"_a, "more_epochs"_a, "threads"_a, "log_dir"_a)
      .def("predict", predict, "x"_a)
      .def("score", score, "x"_a, "y"_a)
      .def("explain", explained, "x"_a, "y"_a, "row"_a, "target"_a, "quantile"_a, "seed"_a)
      .def("options", [](const Estimator& self) { return as_dict(self.options()); })
      .def("has_known_order", &Estimator::has_known_order)
      .def("warnings", &Estimator::warnings)
      .def("history", [](const Estimator& self) { return history_of(self.model()).series; });
}

}  // namespace mixden::python
