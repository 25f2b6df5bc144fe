#pragma once

#include "graph/graph_json.hpp"
#include "layers/model.hpp"
#include "state/archive.hpp"

namespace mixden::detail {

/// What a model says of itself in a file.
Json describe_model(const ModelImpl& model, const PathOf& path_of);

/// Rebuilds the module at a path, and all others in the archive. They take over the archive's parameters.
/// The archive may come from a file; DataError tells what is wrong with it.
Model unpack_model(const Archive& archive, const std::string& path);

}  // namespace mixden::detail
