// What the tool does with files, and without a fitted model.
#include "bindings.hpp"
#include "mixden/checkpoint.hpp"
#include "mixden/forecaster.hpp"
#include "mixden/inspect.hpp"
#include "mixden/keras.hpp"
#include "mixden/onnx.hpp"
#include "mixden/query.hpp"
#include "mixden/report.hpp"
#include "mixden/stepper.hpp"

namespace mixden::python {
namespace {

using namespace py::literals;

void expect_rows(const Model& model, const Path& path) {
  if (takes_sequences(model))
    detail::fail<DataError>("the network in {} takes sequences, and an estimator takes rows", path.string());
}

Texts numbered(const std::string& prefix, int count) {
  Texts names(count);
  for (int k = 0; k < count; ++k) names[k] = prefix + std::to_string(k);
  return names;
}

/// A model that a C++ program built has no columns, so they get the names that an array's would.
std::variant<Estimator, Forecaster> load_any(const Path& path) {
  const Model model = load(path);
  if (is_forecaster(model)) return Forecaster::load(path);
  if (is_estimator(model)) return Estimator::load(path);
  try {
    expect_rows(model, path);
    int width = 0;
    for (const Tensor& input : model.inputs()) width += input.size();
    const int targets = size_of(model.outputs().distribution().event_shape());
    return Estimator::from_model(model, numbered("x", width), targets == 1 ? Texts{"y"} : numbered("y", targets));
  } catch (const Error& error) {
    detail::fail<FileError>("cannot load {} in Python, which takes models from rows to a distribution: {}",
                            path.string(), error.what());
  }
}

Estimator imported(const Path& path, const std::string& layout, int components, const Texts& features,
                   const Texts& targets, const Texts& inputs, const Texts& outputs) {
  const Model model = import_keras(path, Layout::preset(layout, components, static_cast<int>(targets.size())),
                                   {inputs, outputs, features});
  expect_rows(model, path);
  return Estimator::from_model(model, features, targets);
}

}  // namespace

void bind_files(py::module_& module) {
  const py::call_guard<py::gil_scoped_release> without_gil;
  module.def("load", load_any, "path"_a, without_gil);
  module.def(
      "describe_file", [](const Path& path) { return std::pair(describe_file_as_json(path), describe_file(path)); },
      "path"_a, without_gil);
  module.def(
      "save_report", [](const std::string& html, const Path& path) { EvaluationReport{{}, html}.save(path); }, "html"_a,
      "path"_a, without_gil);
  module.def(
      "export_onnx",
      [](const Estimator& estimator, const Path& path, bool moments) { export_onnx(estimator, path, {moments}); },
      "estimator"_a, "path"_a, "moments"_a, without_gil);
  module.def("import_keras", imported, "path"_a, "layout"_a, "components"_a, "features"_a, "targets"_a, "inputs"_a,
             "outputs"_a, without_gil);
  module.def(
      "answer_query", [](const std::string& request) { return interruptibly([&] { return answer_query(request); }); },
      "request"_a);
}

}  // namespace mixden::python
