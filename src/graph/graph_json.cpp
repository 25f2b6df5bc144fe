#include "graph/graph_json.hpp"

#include <algorithm>
#include <array>

#include "core/fail.hpp"
#include "core/shapes.hpp"

namespace mixden::detail {
namespace {

struct Named {
  Op op;
  std::string_view name;
};

// These names, and those of the maps, are part of the file format.
constexpr std::array operations{Named{Op::constant, "constant"},
                                Named{Op::parameter, "parameter"},
                                Named{Op::input, "input"},
                                Named{Op::random, "random_uniform"},
                                Named{Op::cast, "cast"},
                                Named{Op::reshape, "reshape"},
                                Named{Op::gather, "gather"},
                                Named{Op::concatenate, "concatenate"},
                                Named{Op::sum, "sum"},
                                Named{Op::max, "max"},
                                Named{Op::matmul, "matmul"},
                                Named{Op::stop_gradient, "stop_gradient"},
                                Named{Op::when_training, "when_training"},
                                Named{Op::apply, "apply"},
                                Named{Op::spread, "spread"},
                                Named{Op::state, "state"},
                                Named{Op::carry, "carry"}};

bool is_source(Op op) { return op == Op::input || op == Op::random || op == Op::state; }
bool has_dtype(Op op) { return op == Op::constant || is_source(op) || op == Op::cast; }
bool has_shape(Op op) { return (has_dtype(op) && op != Op::cast) || op == Op::reshape || op == Op::gather; }

Tensor read_node(const Json& json, const std::vector<Tensor>& earlier, const Resolver& resolver) {
  const auto field = [&](const char* key) -> const Json& { return member(json, key, "it"); };
  const std::string& name = as_string(field("op"), "op");
  Attributes attributes{.map = map_named(name)};
  const auto* known = std::ranges::find(operations, name, &Named::name);
  if (!attributes.map && known == operations.end()) fail<DataError>("\"{}\" is not a known operation", name);
  const Op op = attributes.map ? Op::map : known->op;

  if (op == Op::parameter) return resolver.parameter(as_string(field("path"), "path"));
  if (has_dtype(op)) attributes.dtype = dtype_named(as_string(field("dtype"), "dtype"));
  if (has_shape(op)) attributes.shape = as_ints(field("shape"), "shape");
  if (op == Op::constant)
    return Tensor::shared(attributes.shape, as_numbers(field("values"), "values"), attributes.dtype);
  if (op == Op::gather) attributes.indices = as_ints(field("indices"), "indices");
  if (op == Op::apply) attributes.kernel = resolver.kernel(as_string(field("kernel"), "kernel"));
  if (json.contains("name")) attributes.name = as_string(field("name"), "name");
  if (op == Op::input && json.contains("sequence")) attributes.sequence = as_bool(field("sequence"), "sequence");
  if (attributes.sequence && json.contains("padding")) attributes.padding = as_number(field("padding"), "padding");
  if (is_source(op)) return make_node(op, {}, std::move(attributes));

  std::vector<Tensor> inputs = tensors_at(earlier, field("inputs"), "an input");
  // Tracing folds these away, and computing one here could take any amount of memory.
  if (op != Op::spread && std::ranges::all_of(inputs, is_literal)) fail<DataError>("it has only constant inputs");
  if (op == Op::matmul && inputs.size() != 2) fail<DataError>("matmul takes two inputs");
  return make_node(op, std::move(inputs), std::move(attributes));
}

}  // namespace

std::vector<int> GraphWriter::add(const std::vector<Tensor>& tensors) {
  for (const Tensor& tensor : sorted(tensors, [&](const Node& node) { return positions_.contains(&node); })) {
    const Node& node = tensor.node();
    written_.push_back(tensor);
    if (node.op == Op::call) {
      positions_.emplace(&node, positions_.at(&node.input(0)));
    } else {
      positions_.emplace(&node, static_cast<int>(nodes_.size()));
      nodes_.push_back(describe(node));
    }
  }
  std::vector<int> positions(tensors.size());
  std::ranges::transform(tensors, positions.begin(), [&](const Tensor& t) { return positions_.at(&t.node()); });
  return positions;
}

Json GraphWriter::describe(const Node& node) const {
  const auto* known = std::ranges::find(operations, node.op, &Named::op);
  if ((node.op != Op::map && known == operations.end()) || (node.op == Op::constant && node.per_row)) {
    fail<ArgumentError>("a graph that holds gradients or rows of data cannot be saved");
  }
  Json json{{"op", node.op == Op::map ? name_of(*node.attributes.map) : known->name}};
  for (const Tensor& input : node.inputs) json["inputs"].push_back(positions_.at(&input.node()));
  if (has_dtype(node.op)) json["dtype"] = to_string(node.dtype);
  if (has_shape(node.op)) json["shape"] = node.shape;
  if (node.op == Op::parameter) json["path"] = path_of_(*node.variable);
  if (node.op == Op::gather) json["indices"] = node.attributes.indices;
  if (node.op == Op::apply) json["kernel"] = node.attributes.kernel->name();
  if (!node.attributes.name.empty()) json["name"] = node.attributes.name;
  if (node.attributes.sequence) json["sequence"] = true;
  if (node.attributes.padding) json["padding"] = number_to_json(*node.attributes.padding);
  if (node.op == Op::constant) {
    for (int i = 0; i < node.size; ++i) json["values"].push_back(number_to_json((*node.values)[i]));
  }
  return json;
}

std::vector<Tensor> read_graph(const Json& nodes, const Resolver& resolver) {
  constexpr int max_rank = 32;
  std::vector<Tensor> graph;
  std::size_t elements = 0;
  for (const Json& json : as_array(nodes, "the graph")) {
    try {
      const Tensor tensor = read_node(json, graph, resolver);
      if (tensor.node().op != Op::parameter) elements += tensor.size();
      if (elements > max_graph_elements) fail<DataError>("the graph has more than {} elements", max_graph_elements);
      if (tensor.rank() > max_rank) fail<DataError>("it has more than {} axes", max_rank);
      graph.push_back(tensor);
    } catch (const Error& error) {
      fail<DataError>("operation {} of the graph: {}", graph.size(), error.what());
    }
  }
  return graph;
}

std::vector<Tensor> tensors_at(const std::vector<Tensor>& graph, const Json& positions, std::string_view what) {
  std::vector<Tensor> tensors;
  for (const Json& position : as_array(positions, what)) tensors.push_back(element_at(graph, position, what));
  return tensors;
}

}  // namespace mixden::detail
