#include "onnx/layout.hpp"

#include "core/release.hpp"
#include "distributions/registry.hpp"
#include "distributions/saved_form.hpp"
#include "distributions/structure.hpp"
#include "graph/interpreter.hpp"
#include "layers/model.hpp"
#include "layers/one_row.hpp"
#include "mixden/onnx.hpp"

namespace mixden {
namespace detail::onnx {

Packed pack(const Distribution& distribution) {
  const Tensors free = free_tensors(distribution);
  Tensors per_row;
  Tensors inputs;
  Tensors stand_ins;
  for (const Tensor& tensor : free) {
    // Tensors that all rows share, such as the weights of a flow's own networks, go into the layout as constants.
    if (!tensor.is_traced()) {
      stand_ins.push_back(evaluate(tensor));
      continue;
    }
    per_row.push_back(tensor);
    stand_ins.push_back(inputs.emplace_back(Input(tensor.shape(), tensor.dtype())));
  }
  // A Decoder needs a parameter, even for a distribution that is the same in all rows.
  if (inputs.empty()) {
    per_row.emplace_back(0.0);
    inputs.push_back(Input(Shape{}, float64));
  }
  GraphWriter graph({});
  Json layout{{"writer", release_name()}, {"inputs", graph.add(inputs)}};
  layout["distribution"] = write_distribution(replace(distribution, free, stand_ins), graph);
  layout["graph"] = graph.nodes();
  return {joined(per_row), dump_json(layout)};
}

}  // namespace detail::onnx

using namespace detail;

Head heads::from_onnx_layout(std::string_view layout) {
  const Json json = parse_json(layout, "the layout");
  const std::string& writer = as_string(member(json, "writer", "the layout"), "the layout's writer");
  try {
    const auto no_weights = [](const std::string&) -> Parameter { fail<DataError>("a layout has no weights"); };
    const Tensors graph = read_graph(member(json, "graph", "it"), {no_weights, kernel_named});
    const Tensors inputs = tensors_at(graph, member(json, "inputs", "it"), "an input");
    const Distribution distribution = read_distribution(member(json, "distribution", "it"), graph);
    check_leaves(inputs, sorted(free_tensors(distribution)));
    const int width = joined(inputs).size();
    return {width, [=](const Tensor& outputs) {
              if (outputs.shape() != Shape{width}) {
                fail<ShapeError>("the parameters have shape {}, but the layout takes {} values",
                                 to_string(outputs.shape()), width);
              }
              return replace(distribution, inputs, cut_like(outputs, inputs));
            }};
  } catch (const Error& error) {
    fail<DataError>("the layout cannot be read: {}{}", error.what(), note_on_writer(writer));
  }
}

}  // namespace mixden
