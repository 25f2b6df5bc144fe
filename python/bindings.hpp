#pragma once

#include <pybind11/numpy.h>
#include <pybind11/pybind11.h>
#include <pybind11/stl.h>

#include <atomic>
#include <chrono>
#include <future>

#include "mixden/distribution.hpp"
#include "runtime/interruption.hpp"

namespace mixden::python {

namespace py = pybind11;

using Array = py::array_t<double, py::array::c_style | py::array::forcecast>;

void bind_distribution(py::module_& module);
void bind_estimator(py::module_& module);

/// Runs a job that touches no Python object, without the GIL. Python sees signals only on its main thread, so the job
/// gets another, and ends early if a signal's handler raises.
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

}  // namespace mixden::python
