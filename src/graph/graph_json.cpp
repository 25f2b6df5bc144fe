#include "graph/graph_json.hpp"

#include <algorithm>

#include "core/fail.hpp"
#include "core/shapes.hpp"
#include "graph/operations/carry.hpp"
#include "graph/operations/input.hpp"
#include "graph/operations/random.hpp"
#include "graph/operations/registry.hpp"

namespace mixden::detail {
namespace {

Tensor read_node(const SavedNode& saved) {
  const std::string name = saved.text("op");
  if (const std::optional<Map> map = map_named(name)) return ops::read_map(*map, saved);
#define MIXDEN_TRY(known) \
  if (name == #known) return ops::read_##known(saved);
  MIXDEN_OPERATIONS(MIXDEN_TRY)
#undef MIXDEN_TRY
  fail<DataError>("\"{}\" is not a known operation", printable(name));
}

}  // namespace

void NodeWriter::dtype(DType value) { object_["dtype"] = to_string(value); }
void NodeWriter::integers(const char* key, const std::vector<int>& values) { object_[key] = values; }
void NodeWriter::number(const char* key, double value) { object_[key] = number_to_json(value); }
void NodeWriter::path(const Variable& variable) { object_["path"] = path_of_(variable); }

void NodeWriter::numbers(const char* key, const Buffer& values) {
  for (std::size_t i = 0; i < values.size(); ++i) object_[key].push_back(number_to_json(values[i]));
}

void NodeWriter::text(const char* key, const std::string& value) {
  if (!value.empty()) object_[key] = value;
}

void NodeWriter::flag(const char* key, bool value) {
  if (value) object_[key] = true;
}

bool SavedNode::has(const char* key) const { return object_.contains(key); }
DType SavedNode::dtype() const { return dtype_named(text("dtype")); }
std::vector<int> SavedNode::integers(const char* key) const { return as_ints(member(object_, key, "it"), key); }
double SavedNode::number(const char* key) const { return as_number(member(object_, key, "it"), key); }
std::vector<double> SavedNode::numbers(const char* key) const { return as_numbers(member(object_, key, "it"), key); }
std::string SavedNode::text(const char* key) const { return as_string(member(object_, key, "it"), key); }
bool SavedNode::flag(const char* key) const { return as_bool(member(object_, key, "it"), key); }
Tensors SavedNode::any_inputs() const { return tensors_at(earlier_, member(object_, "inputs", "it"), "an input"); }

Tensors SavedNode::inputs() const {
  Tensors tensors = any_inputs();
  if (std::ranges::all_of(tensors, is_literal)) fail<DataError>("it has only constant inputs");
  return tensors;
}

std::vector<int> GraphWriter::add(const std::vector<Tensor>& tensors) {
  for (const Tensor& tensor : sorted(tensors, [&](const Node& node) { return positions_.contains(&node); })) {
    const Node& node = tensor.node();
    written_.push_back(tensor);
    if (node.op->is_mark()) {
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
  Json json{{"op", node.op->name()}};
  NodeWriter fields(json, path_of_);
  node.op->save(node, fields);
  for (const Tensor& input : node.inputs) json["inputs"].push_back(positions_.at(&input.node()));
  return json;
}

std::vector<Tensor> read_graph(const Json& nodes, const Resolver& resolver) {
  constexpr int max_rank = 32;
  std::vector<Tensor> graph;
  std::size_t elements = 0;
  for (const Json& json : as_array(nodes, "the graph")) {
    try {
      const Tensor tensor = read_node({json, graph, resolver});
      if (!tensor.node().variable) elements += tensor.size();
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
