#include "mixden/forecaster.hpp"

#include "bindings.hpp"
#include "mixden/backtest.hpp"
#include "mixden/fit.hpp"

// As with an estimator, a fit gives a new forecaster.
namespace mixden::python {
namespace {

using namespace py::literals;

Forecaster create_forecaster(const py::dict& given) {
  ForecasterOptions options;
  for (const ForecasterOptionDescription& option : describe_forecaster_options())
    std::visit([&](auto field) { set_option(options.*field, std::string(option.name).c_str(), given); }, option.field);
  return Forecaster(options);
}

auto trained_forecaster(const Forecaster& self, const py::dict& columns, const Run& settings) {
  const Table table = to_table(columns);
  const auto train = [&](const Notify& notify) {
    Forecaster fresh(self.options());
    fresh.fit(table, settings.start(notify));
    return fresh;
  };
  return listening(train, settings.verbose);
}

std::pair<py::dict, Texts> forecast(const Forecaster& self, const py::dict& columns, const py::dict& given) {
  const Table table = to_table(columns);
  ForecastOptions options;
  set_option(options.quantiles, "quantiles", given);
  set_option(options.intervals, "intervals", given);
  set_option(options.horizon, "horizon", given);
  set_option(options.paths, "paths", given);
  set_option(options.total, "total", given);
  set_option(options.seed, "seed", given);
  const auto [blocks, notes] = listening([&](const Notify& notify) {
    options.notify = notify;
    std::vector<Predictions> taken;
    self.forecast(table, options, [&](const Predictions& block) { taken.push_back(block); });
    return taken;
  });
  return {to_dict(blocks), notes};
}

auto backtested(const Forecaster& self, const py::dict& columns, int windows, const std::string& title,
                const Run& settings) {
  const Table table = to_table(columns);
  const auto test = [&](const Notify& notify) {
    return backtest(self.options(), table, {windows, title, settings.verbose, settings.threads, notify});
  };
  const auto [result, notes] = listening(test, settings.verbose);
  return std::pair(py::make_tuple(written(result), result.html, to_dict({result.forecasts})), notes);
}

}  // namespace

void bind_forecaster(py::module_& module) {
  const py::call_guard<py::gil_scoped_release> without_gil;
  py::class_<Forecaster>(module, "Forecaster")
      .def(py::init(&create_forecaster), "options"_a)
      .def_static("load", &Forecaster::load, "path"_a, without_gil)
      .def("save", &Forecaster::save, "path"_a, without_gil)
      .def("trained", trained_forecaster, "table"_a, "run"_a)
      .def("forecast", forecast, "table"_a, "options"_a)
      .def("backtest", backtested, "table"_a, "windows"_a, "title"_a, "run"_a)
      .def("options",
           [](const Forecaster& self) { return options_dict(self.options(), describe_forecaster_options()); })
      .def("describe_columns", &Forecaster::describe_columns)
      .def("history", [](const Forecaster& self) { return history_of(self.model()).series; });
}

}  // namespace mixden::python
