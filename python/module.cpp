#include "bindings.hpp"
#include "mixden/error.hpp"

namespace {

// NOLINTNEXTLINE(performance-unnecessary-value-param): pybind11 fixes the signature.
void translate(std::exception_ptr error) {
  try {
    if (error) std::rethrow_exception(error);
  } catch (const mixden::FileError& failure) {
    PyErr_SetString(PyExc_OSError, failure.what());
  } catch (const mixden::NumericError& failure) {
    PyErr_SetString(PyExc_ArithmeticError, failure.what());
  } catch (const mixden::Error& failure) {
    PyErr_SetString(PyExc_ValueError, failure.what());
  }
}

}  // namespace

PYBIND11_MODULE(_core, module) {
  module.attr("__version__") = MIXDEN_VERSION;
  pybind11::register_local_exception_translator(translate);
  mixden::python::bind_columns(module);
  mixden::python::bind_distribution(module);
  mixden::python::bind_estimator(module);
  mixden::python::bind_forecaster(module);
  mixden::python::bind_files(module);
}
