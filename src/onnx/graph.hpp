#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <unordered_map>
#include <vector>

#include "mixden/tensor.hpp"

// ONNX's messages, as onnx.proto defines them, in protobuf's text format.
namespace mixden::detail::onnx {

/// The numbers are those of TensorProto.DataType.
enum class Type { float32 = 1, int64 = 7, string = 8, boolean = 9, float64 = 11 };
Type type_of(DType dtype);

/// Identifies a value within a model.
using Name = std::string;
using Integers = std::vector<std::int64_t>;
using Metadata = std::map<std::string, std::string>;

/// The extent of the axis of rows, which the file leaves open.
inline constexpr int any_rows = -1;

class Graph;

/// Each gives one attribute of a node.
std::string integer_attribute(std::string_view name, std::int64_t value);
std::string integers_attribute(std::string_view name, const Integers& values);
std::string texts_attribute(std::string_view name, const std::vector<std::string>& values);
std::string graph_attribute(std::string_view name, const Graph& graph);

/// A model's graph, or the body of a loop. A node or constant that it has already is not added again, so the members
/// of an ensemble share what they compute alike.
class Graph {
 public:
  /// The names that the graph generates begin with `prefix`.
  explicit Graph(std::string prefix) : prefix_(std::move(prefix)) {}

  Name new_name();

  void add_input(const Name& name, Type type, const Shape& shape);
  void add_output(const Name& name, const Name& value, Type type, const Shape& shape);
  /// Adds a node with one output. `attributes` are joined results of the functions above.
  Name node(std::string_view op, const std::vector<Name>& inputs, std::string_view attributes = {});

  /// Adds a tensor that holds values as a constant. Its rows, if it has any, become the first axis.
  Name constant(const Tensor& tensor);
  Name integers(const Integers& values, const Shape& shape);
  Name integers(const Integers& values) { return integers(values, {static_cast<int>(values.size())}); }

  const std::string& text() const { return text_; }
  /// The whole ModelProto.
  std::string model_text(const Metadata& metadata) const;

 private:
  Name initializer(Type type, const Shape& shape, std::string_view bytes);
  /// Adds a `field` with these contents and a new name under `key`, unless there is one like it.
  Name add_once(std::string_view field, std::string_view key, std::string contents);

  std::string prefix_;
  std::size_t count_ = 0;
  std::string text_ = "name: \"mixden\"\n";
  std::unordered_map<std::string, Name> known_;
};

}  // namespace mixden::detail::onnx
