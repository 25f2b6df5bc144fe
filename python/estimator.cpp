#include "mixden/estimator.hpp"

#include "bindings.hpp"
#include "mixden/callbacks.hpp"
#include "mixden/checkpoint.hpp"
#include "mixden/conformal.hpp"
#include "mixden/cross_validation.hpp"
#include "mixden/explanation.hpp"
#include "mixden/fit.hpp"
#include "mixden/inspect.hpp"
#include "mixden/report.hpp"

// A fitted estimator never changes: training and calibrating give a new one. So other Python threads may use it
// meanwhile, and an interruption leaves it as it was.
namespace mixden::python {
namespace {

using namespace py::literals;
using Numbers = std::vector<double>;

/// A table as a source of one block, for the library's calls that report notes only when they are given a source.
class WholeTable final : public TableSource {
 public:
  explicit WholeTable(const py::dict& columns) : table_(to_table(columns)) {}

  std::optional<Table> next() override { return std::exchange(table_, std::nullopt); }

 private:
  std::optional<Table> table_;
};

void tell_notes(const Evaluation& scores, const Notify& notify) {
  for (const std::string& note : scores.notes) notify({Notice::Kind::note, note});
}

Estimator create(const py::dict& given) {
  EstimatorOptions options;
  const std::span<const OptionDescription> known = describe_options();
  for (const auto& item : given) {
    const auto name = item.first.cast<std::string>();
    const auto option = std::ranges::find(known, name, &OptionDescription::name);
    if (option == known.end()) detail::fail<ArgumentError>("there is no option \"{}\"", name);
    std::visit([&](auto field) { set_option(options.*field, name.c_str(), given); }, option->field);
  }
  return Estimator(options);
}

py::dict chosen(const Estimator& self) {
  const Candidate settings = self.chosen();
  return py::dict("family"_a = settings.family, "components"_a = settings.components, "joint"_a = settings.joint,
                  "dropout"_a = settings.dropout, "decay"_a = settings.decay, "epochs"_a = settings.epochs,
                  "widening"_a = settings.widening);
}

auto trained(const Estimator& self, const py::dict& columns, const std::optional<py::dict>& validation_columns,
             std::optional<int> more_epochs, const Run& settings) {
  const Table table = to_table(columns);
  const Table validation = validation_columns ? to_table(*validation_columns) : Table();
  const auto train = [&, validates = validation_columns.has_value()](const Notify& notify) {
    EstimatorRun run = settings.start(notify);
    if (validates) run.validation = &validation;
    Estimator copy = self;
    more_epochs ? copy.partial_fit(table, *more_epochs, run) : copy.fit(table, run);
    return copy;
  };
  return listening(train, settings.verbose);
}

/// A new model that has taken no step. It knows the classes of both tables, as it would those of validation rows.
Estimator untrained(const Estimator& self, const py::dict& columns, const py::dict& class_columns, int epochs) {
  struct FinishAtOnce final : Callback {
    void on_begin(Training& training) override { training.finish(); }
  };
  const Table table = to_table(columns);
  const Table classes = to_table(class_columns);
  return interruptibly([&] {
    Estimator copy = self;
    copy.partial_fit(table, epochs, {.callbacks = {FinishAtOnce()}, .validation = &classes});
    return copy;
  });
}

auto cross_validated(const Estimator& self, const py::dict& columns, int folds, const Numbers& levels,
                     const Run& settings) {
  const Table table = to_table(columns);
  const auto validate = [&](const Notify& notify) {
    const CrossValidation result =
        cross_validate(self.options(), table, {folds, {levels}, settings.verbose, settings.threads, notify});
    tell_notes(result.scores, notify);
    return written(result);
  };
  return listening(validate, settings.verbose);
}

Estimator calibrated(const Estimator& self, const py::dict& columns) {
  const Table table = to_table(columns);
  return interruptibly([&] {
    Estimator copy = self;
    copy.calibrate(table);
    return copy;
  });
}

/// Pairs a query's result with the notes on the table, for queries that take no `Notify`.
template <class Query>
auto with_notes(const Estimator& self, const py::dict& columns, Query query) {
  const Table table = to_table(columns);
  return interruptibly([&] { return std::pair(std::invoke(query, self, table), self.notes(table)); });
}

auto predicted(const Estimator& self, const py::dict& columns) {
  return with_notes(self, columns, &Estimator::predict);
}

auto interval(const Estimator& self, const py::dict& columns, double level) {
  const auto query = [=](const Estimator& estimator, const Table& table) {
    return estimator.conformal_interval(table, level);
  };
  const auto [bounds, notes] = with_notes(self, columns, query);
  return std::pair(py::make_tuple(to_array(bounds.low), to_array(bounds.high)), notes);
}

auto region(const Estimator& self, const py::dict& columns, double level, int target) {
  const auto query = [=](const Estimator& estimator, const Table& table) {
    return estimator.conformal_region(table, level, target);
  };
  const auto [regions, notes] = with_notes(self, columns, query);
  return std::pair(to_list(regions), notes);
}

double scored(const Estimator& self, const py::dict& columns) {
  const Table table = to_table(columns);
  return interruptibly([&] { return self.score(table); });
}

Array log_prob(const Estimator& self, const py::dict& columns) {
  const Table table = to_table(columns);
  return to_array(interruptibly([&] { return self.log_prob(table); }));
}

template <class Tabulate>
std::pair<py::dict, Texts> tabulated(const py::dict& columns, Tabulate tabulate) {
  WholeTable source(columns);
  const auto [blocks, notes] = listening([&](const Notify& notify) {
    std::vector<Predictions> taken;
    const TakePredictions take = [&](const Predictions& block) { taken.push_back({block.rows, block.columns}); };
    tabulate(source, take, notify);
    return taken;
  });
  return {to_dict(blocks), notes};
}

auto predictions(const Estimator& self, const py::dict& columns, const py::dict& given) {
  PredictOptions options;
  set_option(options.quantiles, "quantiles", given);
  set_option(options.modes, "modes", given);
  set_option(options.intervals, "intervals", given);
  set_option(options.regions, "regions", given);
  set_option(options.uncertainty, "uncertainty", given);
  set_option(options.log_prob, "log_prob", given);
  set_option(options.above, "above", given);
  set_option(options.shortfall, "shortfall", given);
  return tabulated(columns, [&](TableSource& source, const TakePredictions& take, const Notify& notify) {
    predict_table(self, source, options, take, notify);
  });
}

auto samples(const Estimator& self, const py::dict& columns, std::size_t draws, std::uint64_t seed) {
  return tabulated(columns, [&](TableSource& source, const TakePredictions& take, const Notify& notify) {
    sample_table(self, source, draws, seed, take, notify);
  });
}

auto evaluated(const Estimator& self, const py::dict& columns, const Numbers& levels, std::uint64_t seed) {
  WholeTable source(columns);
  return listening([&](const Notify& notify) {
    const Evaluation scores = self.evaluate(source, {levels, seed}, notify);
    tell_notes(scores, notify);
    return written(scores);
  });
}

auto reported(const Estimator& self, const py::dict& columns, const Numbers& levels, std::uint64_t seed,
              const std::string& title) {
  WholeTable source(columns);
  return listening([&](const Notify& notify) {
    const auto [scores, html] = report(self, source, {title, {levels, seed}, notify});
    tell_notes(scores, notify);
    return std::pair(written(scores), html);
  });
}

auto explained(const Estimator& self, const py::dict& columns, std::optional<std::size_t> row,
               const std::string& target, double quantile, std::uint64_t seed) {
  WholeTable source(columns);
  return listening([&](const Notify& notify) {
    const ExplainOptions options{target, quantile, seed, notify};
    return row ? written(explain_row(self, source, *row, options)) : written(explain(self, source, options));
  });
}

Estimator with_sides(const Estimator& self, const std::string& weight, const std::string& group,
                     const Texts& right_censored, const Texts& left_censored, const Texts& upper_bound) {
  return with_side_columns(self, {weight, group, right_censored, left_censored, upper_bound});
}

}  // namespace

EstimatorRun Run::start(const Notify& notify) const {
  EstimatorRun run{.progress = verbose, .threads = threads, .notify = notify};
  if (log_dir) run.callbacks.emplace_back(TensorBoard(*log_dir));
  if (!checkpoint) return run;
  // `holds_unfinished_run` throws for a file of another kind, which must not be replaced.
  std::error_code absent;
  if (!std::filesystem::is_empty(*checkpoint, absent) && !absent && holds_unfinished_run(*checkpoint))
    run.resume_from = *checkpoint;
  run.callbacks.emplace_back(Checkpoint(*checkpoint));
  return run;
}

void bind_estimator(py::module_& module) {
  module.def("default_options", [] { return options_dict(EstimatorOptions(), describe_options()); });

  py::class_<Run>(module, "Run")
      .def(py::init<int, bool, std::optional<Path>, std::optional<Path>>(), "threads"_a, "verbose"_a, "log_dir"_a,
           "checkpoint"_a);

  const py::call_guard<py::gil_scoped_release> without_gil;
  py::class_<Estimator>(module, "Estimator")
      .def(py::init(&create), "options"_a)
      .def_static("load", &Estimator::load, "path"_a, without_gil)
      .def("save", &Estimator::save, "path"_a, without_gil)
      .def("trained", trained, "table"_a, "validation"_a, "more_epochs"_a, "run"_a)
      .def("untrained", untrained, "table"_a, "classes"_a, "epochs"_a)
      .def("cross_validate", cross_validated, "table"_a, "folds"_a, "levels"_a, "run"_a)
      .def("calibrated", calibrated, "table"_a)
      .def("with_side_columns", with_sides, "weight"_a, "group"_a, "right_censored"_a, "left_censored"_a,
           "upper_bound"_a, without_gil)
      .def("predict", predicted, "table"_a)
      .def("predict_table", predictions, "table"_a, "options"_a)
      .def("sample_table", samples, "table"_a, "draws"_a, "seed"_a)
      .def("conformal_interval", interval, "table"_a, "level"_a)
      .def("conformal_region", region, "table"_a, "level"_a, "target"_a)
      .def("score", scored, "table"_a)
      .def("log_prob", log_prob, "table"_a)
      .def("evaluate", evaluated, "table"_a, "levels"_a, "seed"_a)
      .def("report", reported, "table"_a, "levels"_a, "seed"_a, "title"_a)
      .def("explain", explained, "table"_a, "row"_a, "target"_a, "quantile"_a, "seed"_a)
      .def("options", [](const Estimator& self) { return options_dict(self.options(), describe_options()); })
      .def("chosen", chosen)
      .def("classes", &Estimator::classes, "target"_a)
      .def("describe_columns", &Estimator::describe_columns)
      .def("summary", [](const Estimator& self) { return summary(self); })
      .def("is_calibrated", [](const Estimator& self) { return is_calibrated(self.model()); })
      .def("has_known_order", &Estimator::has_known_order)
      .def("history", [](const Estimator& self) { return history_of(self.model()).series; });
}

}  // namespace mixden::python
