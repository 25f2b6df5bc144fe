// What the tool does with files, besides saving and loading a model.
#include "bindings.hpp"
#include "mixden/inspect.hpp"
#include "mixden/keras.hpp"
#include "mixden/onnx.hpp"
#include "mixden/query.hpp"
#include "mixden/report.hpp"
#include "mixden/stepper.hpp"

namespace mixden::python {
namespace {

using namespace py::literals;

Estimator imported(const Path& path, const std::string& layout, int components, const Texts& features,
                   const Texts& targets, const Texts& inputs, const Texts& outputs) {
  const Model model = import_keras(path, Layout::preset(layout, components, static_cast<int>(targets.size())),
                                   {inputs, outputs, features});
  if (takes_sequences(model))
    detail::fail<DataError>("the network in {} takes sequences, and an estimator takes rows", path.string());
  return Estimator::from_model(model, features, targets);
}

}  // namespace

void bind_files(py::module_& module) {
  const py::call_guard<py::gil_scoped_release> without_gil;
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
