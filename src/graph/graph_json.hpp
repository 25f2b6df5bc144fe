#pragma once

#include <functional>
#include <string>
#include <vector>

#include "core/json.hpp"
#include "graph/saved_node.hpp"
#include "graph/traversal.hpp"

namespace mixden::detail {

/// The most elements, summed over a graph's operations, that reading accepts. Running takes memory in proportion.
inline constexpr std::size_t max_graph_elements = std::size_t{1} << 27U;

/// Writes tensors as a list of operations by name. Parameters appear as their paths.
class GraphWriter {
 public:
  explicit GraphWriter(PathOf path_of) : path_of_(std::move(path_of)) {}

  /// Adds the tensors and all that they depend on. Returns their positions in the list.
  std::vector<int> add(const std::vector<Tensor>& tensors);

  const Json& nodes() const { return nodes_; }

 private:
  Json describe(const Node& node) const;

  PathOf path_of_;
  NodeMap<int> positions_;
  /// Keeps the addresses in `positions_` from being reused.
  std::vector<Tensor> written_;
  Json nodes_ = Json::array();
};

/// The tensor at each position of a list that GraphWriter wrote. The list is not trusted.
std::vector<Tensor> read_graph(const Json& nodes, const Resolver& resolver);

/// The tensors at the positions that a list gives.
std::vector<Tensor> tensors_at(const std::vector<Tensor>& graph, const Json& positions, std::string_view what);

}  // namespace mixden::detail
