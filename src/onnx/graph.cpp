#include "onnx/graph.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <bit>

#include "core/release.hpp"
#include "core/shapes.hpp"
#include "graph/node.hpp"

namespace mixden::detail::onnx {
namespace {

static_assert(std::endian::native == std::endian::little, "ONNX's raw data are little-endian");

/// The versions of ONNX 1.12, from 2022. Only LabelEncoder comes from the domain of classical machine learning.
constexpr std::string_view versions =
    R"(ir_version: 8 opset_import { domain: "" version: 17 } opset_import { domain: "ai.onnx.ml" version: 2 })";

std::string literal(std::string_view bytes) {
  std::string text = "\"";
  for (const unsigned char byte : bytes) {
    if (byte >= ' ' && byte <= '~' && byte != '"' && byte != '\\') {
      text += static_cast<char>(byte);
    } else {
      fmt::format_to(std::back_inserter(text), "\\{:03o}", byte);
    }
  }
  return text + '"';
}

std::string value_info(const Name& name, Type type, const Shape& shape) {
  std::string axes;
  for (const int extent : shape)
    axes += extent == any_rows ? "dim { dim_param: \"N\" } " : fmt::format("dim {{ dim_value: {} }} ", extent);
  return fmt::format("{{ name: {} type {{ tensor_type {{ elem_type: {} shape {{ {}}} }} }} }}\n", literal(name),
                     static_cast<int>(type), axes);
}

std::string attribute(std::string_view name, std::string_view type, std::string_view value) {
  return fmt::format("attribute {{ name: {} type: {} {} }} ", literal(name), type, value);
}

}  // namespace

Type type_of(DType dtype) { return dtype == float32 ? Type::float32 : Type::float64; }

std::string integer_attribute(std::string_view name, std::int64_t value) {
  return attribute(name, "INT", fmt::format("i: {}", value));
}

std::string integers_attribute(std::string_view name, const Integers& values) {
  return attribute(name, "INTS", fmt::format("ints: [{}]", fmt::join(values, ",")));
}

std::string texts_attribute(std::string_view name, const std::vector<std::string>& values) {
  std::string list;
  for (const std::string& value : values) list += fmt::format("strings: {} ", literal(value));
  return attribute(name, "STRINGS", list);
}

std::string graph_attribute(std::string_view name, const Graph& graph) {
  return attribute(name, "GRAPH", fmt::format("g {{ {} }}", graph.text()));
}

Name Graph::new_name() { return fmt::format("{}{}", prefix_, count_++); }

void Graph::add_input(const Name& name, Type type, const Shape& shape) {
  text_ += "input " + value_info(name, type, shape);
}

void Graph::add_output(const Name& name, const Name& value, Type type, const Shape& shape) {
  text_ += fmt::format("node {{ op_type: \"Identity\" input: {} output: {} }}\n", literal(value), literal(name));
  text_ += "output " + value_info(name, type, shape);
}

Name Graph::node(std::string_view op, const std::vector<Name>& inputs, std::string_view attributes) {
  std::string contents = fmt::format("op_type: {} {}", literal(op), attributes);
  if (op == "LabelEncoder") contents += "domain: \"ai.onnx.ml\" ";
  for (const Name& input : inputs) contents += fmt::format("input: {} ", literal(input));
  return add_once("node", "output", std::move(contents));
}

Name Graph::constant(const Tensor& tensor) {
  const Node& node = tensor.node();
  const Shape shape = node.per_row ? join({static_cast<int>(node.rows)}, node.shape) : node.shape;
  return initializer(type_of(node.dtype), shape,
                     {static_cast<const char*>(node.values->data()), node.values->size() * bytes_of(node.dtype)});
}

Name Graph::integers(const Integers& values, const Shape& shape) {
  return initializer(Type::int64, shape,
                     {reinterpret_cast<const char*>(values.data()), values.size() * sizeof(std::int64_t)});
}

Name Graph::initializer(Type type, const Shape& shape, std::string_view bytes) {
  return add_once("initializer", "name",
                  fmt::format("data_type: {} dims: [{}] raw_data: {} ", static_cast<int>(type), fmt::join(shape, ","),
                              literal(bytes)));
}

Name Graph::add_once(std::string_view field, std::string_view key, std::string contents) {
  const auto [place, is_new] = known_.try_emplace(std::move(contents));
  if (is_new) {
    place->second = new_name();
    text_ += fmt::format("{} {{ {}{}: {} }}\n", field, place->first, key, literal(place->second));
  }
  return place->second;
}

std::string Graph::model_text(const Metadata& metadata) const {
  const std::string_view release = release_name();
  std::string text = fmt::format("{} producer_name: \"mixden\" producer_version: {}\n", versions,
                                 literal(release.substr(release.find(' ') + 1)));
  for (const auto& [key, value] : metadata)
    text += fmt::format("metadata_props {{ key: {} value: {} }}\n", literal(key), literal(value));
  return fmt::format("{}graph {{ {} }}\n", text, text_);
}

}  // namespace mixden::detail::onnx
