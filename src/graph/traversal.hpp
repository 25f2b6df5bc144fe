#pragma once

#include <functional>
#include <unordered_map>
#include <vector>

#include "graph/node.hpp"

namespace mixden::detail {

/// Everything that the outputs depend on, inputs before their users. The order depends on the structure alone.
/// Nodes that `skip` accepts are left out, with all that is reached only through them.
std::vector<Tensor> sorted(const std::vector<Tensor>& outputs, const std::function<bool(const Node&)>& skip = {});

/// Given a tensor and its inputs as rewritten, returns its replacement, or an empty tensor to keep the operation.
using Rule = std::function<Tensor(const Tensor& old, const std::vector<Tensor>& inputs)>;

/// The rule is not asked about `bounds`, or about what is reached only through them.
std::vector<Tensor> rewrite(const std::vector<Tensor>& outputs, const Rule& rule,
                            const std::vector<Tensor>& bounds = {});

/// The outputs with each of `from` replaced by its partner in `to`. What does not depend on them stays as it is.
std::vector<Tensor> replace(const std::vector<Tensor>& outputs, const std::vector<Tensor>& from,
                            const std::vector<Tensor>& to);

/// As `replace`, for another call of a function: its noise is drawn apart from the original's.
std::vector<Tensor> substitute(const std::vector<Tensor>& outputs, const std::vector<Tensor>& from,
                               const std::vector<Tensor>& to);

bool same_nodes(const std::vector<Tensor>& a, const std::vector<Tensor>& b);

template <class T>
using NodeMap = std::unordered_map<const Node*, T>;

}  // namespace mixden::detail
