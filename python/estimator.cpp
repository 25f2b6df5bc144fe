#include "mixden/estimator.hpp"

#include <pybind11/stl/filesystem.h>

#include "bindings.hpp"
#include "core/fail.hpp"
#include "mixden/callbacks.hpp"
#include "mixden/fit.hpp"

namespace mixden::python {
namespace {

using namespace py::literals;
using Names = std::vector<std::string>;

void add_columns(std::vector<Table::Column>& columns, const Names& names, const Array& array) {
  if (array.ndim() != 2 || array.shape(1) != std::ssize(names))
    detail::fail<ShapeError>("an array of {} column(s) is needed", names.size());
  const auto cells = array.unchecked<2>();
  for (py::ssize_t column = 0; column < cells.shape(1); ++column) {
    std::vector<double> values(cells.shape(0));
    for (py::ssize_t row = 0; row < cells.shape(0); ++row) values[row] = cells(row, column);
    columns.push_back({names[column], std::move(values)});
  }
}

Table table_of(const Estimator& estimator, const Array& x, const std::optional<Array>& y = {}) {
  std::vector<Table::Column> columns;
  add_columns(columns, estimator.options().features, x);
  if (y) add_columns(columns, estimator.options().targets, *y);
  return Table(std::move(columns));
}

Estimator create(const EstimatorOptions& options, const std::optional<std::filesystem::path>& log_dir) {
  std::vector<AnyCallback> callbacks;
  if (log_dir) callbacks.emplace_back(TensorBoard(*log_dir));
  return Estimator(options, std::move(callbacks));
}

/// It trains a copy. So other Python threads may use the original meanwhile, and an interruption leaves it as it was.
std::unique_ptr<Estimator> trained(const Estimator& self, const Array& x, const Array& y,
                                   std::optional<int> more_epochs, int threads) {
  const Table table = table_of(self, x, y);
  return interruptibly([&] {
    auto copy = std::make_unique<Estimator>(self);
    const EstimatorRun run{.progress = false, .threads = threads};
    more_epochs ? copy->partial_fit(table, *more_epochs, run) : copy->fit(table, run);
    return copy;
  });
}

Distribution predict(const Estimator& self, const Array& x) {
  const Table table = table_of(self, x);
  return interruptibly([&] { return self.predict(table); });
}

double score(const Estimator& self, const Array& x, const Array& y) {
  const Table table = table_of(self, x, y);
  return interruptibly([&] { return self.score(table); });
}

}  // namespace

void bind_estimator(py::module_& module) {
  py::class_<EstimatorOptions>(module, "Options")
      .def(py::init<>())
      .def_readwrite("features", &EstimatorOptions::features)
      .def_readwrite("targets", &EstimatorOptions::targets)
      .def_readwrite("family", &EstimatorOptions::family)
      .def_readwrite("components", &EstimatorOptions::components)
      .def_readwrite("hidden", &EstimatorOptions::hidden)
      .def_readwrite("epochs", &EstimatorOptions::epochs)
      .def_readwrite("batch_size", &EstimatorOptions::batch_size)
      .def_readwrite("learning_rate", &EstimatorOptions::learning_rate)
      .def_readwrite("ensemble", &EstimatorOptions::ensemble)
      .def_readwrite("validation_split", &EstimatorOptions::validation_split)
      .def_readwrite("validate_on_tail", &EstimatorOptions::validate_on_tail)
      .def_readwrite("trials", &EstimatorOptions::trials)
      .def_readwrite("seed", &EstimatorOptions::seed);

  const py::call_guard<py::gil_scoped_release> without_gil;
  py::class_<Estimator>(module, "Estimator")
      .def(py::init(&create), "options"_a, "log_dir"_a)
      .def_static("load", &Estimator::load, "path"_a, without_gil)
      .def("save", &Estimator::save, "path"_a, without_gil)
      .def("trained", trained, "x"_a, "y"_a, "more_epochs"_a, "threads"_a)
      .def("predict", predict, "x"_a)
      .def("score", score, "x"_a, "y"_a)
      .def("options", &Estimator::options, py::return_value_policy::copy)
      .def("warnings", &Estimator::warnings)
      .def("history", [](const Estimator& self) { return history_of(self.model()).series; });
}

}  // namespace mixden::python
