#pragma once

#include <functional>
#include <nlohmann/json_fwd.hpp>
#include <string>
#include <vector>

#include "graph/node.hpp"

// One operation in a file, as the operation sees it. graph_json.cpp holds the JSON behind these.
namespace mixden::detail {

using PathOf = std::function<std::string(const Variable&)>;

/// Looks up what a graph refers to by name. Both throw for an unknown one.
struct Resolver {
  std::function<Parameter(const std::string& path)> parameter;
  std::function<std::shared_ptr<const Kernel>(const std::string& name)> kernel;
};

class NodeWriter {
 public:
  NodeWriter(nlohmann::json& object, const PathOf& path_of) : object_(object), path_of_(path_of) {}

  void dtype(DType value);
  void integers(const char* key, const std::vector<int>& values);
  void number(const char* key, double value);
  void numbers(const char* key, const Buffer& values);
  void path(const Variable& variable);
  /// `text` writes nothing for an empty string, and `flag` nothing for false.
  void text(const char* key, const std::string& value);
  void flag(const char* key, bool value);

 private:
  nlohmann::json& object_;
  const PathOf& path_of_;
};

/// Each function throws DataError if the field is absent or of another type.
class SavedNode {
 public:
  SavedNode(const nlohmann::json& object, const Tensors& earlier, const Resolver& names)
      : resolver(names), object_(object), earlier_(earlier) {}

  bool has(const char* key) const;
  DType dtype() const;
  std::vector<int> integers(const char* key) const;
  double number(const char* key) const;
  std::vector<double> numbers(const char* key) const;
  std::string text(const char* key) const;
  bool flag(const char* key) const;

  /// `inputs` refuses a node whose inputs are all constants: tracing folds such a node away, and computing it could
  /// take any amount of memory. `any_inputs` accepts one.
  Tensors inputs() const;
  Tensors any_inputs() const;

  const Resolver& resolver;

 private:
  const nlohmann::json& object_;
  const Tensors& earlier_;
};

}  // namespace mixden::detail
