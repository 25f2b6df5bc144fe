#include "mixden/forecaster.hpp"

#include "bindings.hpp"
#include "mixden/backtest.hpp"
#include "mixden/fit.hpp"

// As with an estimator, a fit gives a new forecaster.
namespace mixden::python {
namespace {

using namespace py::literals;

template <class Options, class Visit>
void for_each_option(Options& options, Visit visit) {
  visit("target", options.target);
  visit("time", options.time);
  visit("series", options.series);
  visit("horizon", options.horizon);
  visit("season", options.season);
  visit("known", options.known);
  visit("features", options.features);
  visit("ignore", options.ignore);
  visit("categorical", options.categorical);
  visit("missing", options.missing);
  visit("not_missing", options.not_missing);
  visit("hidden", options.hidden);
  visit("ensemble", options.ensemble);
  visit("epochs", options.epochs);
  visit("batch_size", options.batch_size);
  visit("learning_rate", options.learning_rate);
  visit("seed", options.seed);
}

Forecaster create(const py::dict& given) {
  ForecasterOptions options;
  for_each_option(options, [&](const char* name, auto& field) { set_option(field, name, given); });
  return Forecaster(options);
}

py::dict options_of(const Forecaster& self) {
  py::dict values;
  for_each_option(self.options(), [&](const char* name, const auto& field) { values[name] = field; });
  return values;
}

auto trained(const Forecaster& self, const py::dict& columns, const Run& settings) {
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
      .def(py::init(&create), "options"_a)
      .def_static("load", &Forecaster::load, "path"_a, without_gil)
      .def("save", &Forecaster::save, "path"_a, without_gil)
      .def("trained", trained, "table"_a, "run"_a)
      .def("forecast", forecast, "table"_a, "options"_a)
      .def("backtest", backtested, "table"_a, "windows"_a, "title"_a, "run"_a)
      .def("options", options_of)
      .def("describe", &Forecaster::describe)
      .def("history", [](const Forecaster& self) { return history_of(self.model()).series; });
}

}  // namespace mixden::python
