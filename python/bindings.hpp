#pragma once

#include <pybind11/numpy.h>
#include <pybind11/pybind11.h>
#include <pybind11/stl.h>
#include <pybind11/stl/filesystem.h>

#include <atomic>
#include <chrono>
#include <future>
#include <span>
#include <variant>

#include "core/fail.hpp"
#include "mixden/predictions.hpp"
#include "runtime/interruption.hpp"

namespace mixden::python {

namespace py = pybind11;

using Array = py::array_t<double, py::array::c_style | py::array::forcecast>;

using Path = std::filesystem::path;
using Texts = std::vector<std::string>;

void bind_columns(py::module_& module);
void bind_distribution(py::module_& module);
void bind_estimator(py::module_& module);
void bind_files(py::module_& module);
void bind_forecaster(py::module_& module);

/// The array's first axis is the rows.
Array to_array(const Tensor& tensor);
/// For each row, a list of pairs.
py::list to_list(const std::vector<std::vector<Interval>>& regions);
/// From a dict of names and `Column`s.
Table to_table(const py::dict& columns);
/// The blocks' rows together, as a dict of arrays and lists.
py::dict to_dict(const std::vector<Predictions>& blocks);

/// The parameters that say how a fit runs, and do not change its result.
struct Run {
  int threads;
  bool verbose;
  std::optional<Path> log_dir;
  /// If this file holds an unfinished run, the fit resumes it.
  std::optional<Path> checkpoint;

  EstimatorRun start(const Notify& notify) const;
};

/// A result as JSON and as text, as the tool prints them.
template <class Result>
std::pair<std::string, std::string> written(const Result& result) {
  return {to_json(result), to_string(result)};
}

/// Sets the field if `given` has the name. Throws ArgumentError, which names the option, for a value of the wrong type.
template <class T>
void set_option(T& field, const char* name, const py::dict& given) {
  if (!given.contains(name)) return;
  const py::object value = given[name];
  try {
    field = value.cast<T>();
  } catch (const py::cast_error&) {
    detail::fail<ArgumentError>("{} cannot be {}", name, py::repr(value).cast<std::string>());
  }
}

/// The value of each described option, by its name.
template <class Options, class Description>
py::dict options_dict(const Options& options, std::span<const Description> descriptions) {
  py::dict values;
  for (const Description& option : descriptions)
    std::visit([&](auto field) { values[py::cast(option.name)] = options.*field; }, option.field);
  return values;
}

/// Runs a job that touches no Python object, without the GIL. Python sees signals only on its main thread, so the job
/// runs on another thread, and ends early if a signal's handler raises.
template <class Job>
auto interruptibly(Job job) {
  std::atomic<bool> stop = false;
  auto result = std::async(std::launch::async, [&] {
    const detail::Interruptible scope(&stop);
    return job();
  });
  for (;;) {
    {
      const py::gil_scoped_release released;
      if (stop) result.wait();
      if (result.wait_for(std::chrono::milliseconds(20)) == std::future_status::ready) break;
    }
    stop = PyErr_CheckSignals() != 0;
  }
  if (stop) throw py::error_already_set();
  return result.get();
}

/// Runs a job that takes a `Notify`, interruptibly. Gives its result, and the notes and warnings that it told, which
/// Python raises as its own. With `verbose`, the progress goes to standard error.
template <class Job>
auto listening(Job job, bool verbose = false) {
  Texts told;
  const Notify notify = [&](const Notice& notice) {
    if (notice.kind == Notice::Kind::note || notice.kind == Notice::Kind::warning) {
      told.push_back(notice.text);
    } else if (verbose) {
      print_notice(notice);
    }
  };
  auto result = interruptibly([&] { return job(notify); });
  return std::pair(std::move(result), std::move(told));
}

}  // namespace mixden::python
