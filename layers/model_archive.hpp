#pragma once

#include "graph/graph_json.hpp"
#include "layers/model.hpp"
#include "state/archive.hpp"

namespace mixden::detail {

/// A model's JSON in a file: its kind, graph, outputs and layers.
Json describe_model(const ModelImpl& model, const PathOf& path_of);

/// Rebuilds the module at a path, and all others in the archive. The modules share the archive's parameters. The
/// archive may come from a file; DataError tells what is wrong with it.
Model unpack_model(const Archive& archive, const std::string& path);

}  // namespace mixden::detail
