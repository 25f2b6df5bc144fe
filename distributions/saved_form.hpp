#pragma once

#include "graph/graph_json.hpp"
#include "mixden/distribution.hpp"

// The saved form of a distribution: a tree of kinds whose parameters are positions in a graph.
namespace mixden::detail {

Json write_distribution(const Distribution& distribution, GraphWriter& graph);
Distribution read_distribution(const Json& json, const std::vector<Tensor>& graph);

}  // namespace mixden::detail
