#pragma once

#include "distributions/registry.hpp"

namespace mixden::detail {

/// What a public `Bijector` holds: the function from a base to its image under the registered bijector `name`.
std::function<Distribution(const Distribution&)> transforming(const std::string& name,
                                                              const std::map<std::string, Tensor>& parameters = {},
                                                              std::map<std::string, std::string> texts = {});

/// Applies the bijector of `transformed` to `base`, which stands for the listed coordinates of its flattened event.
Distribution transformed_alike(const Distribution& transformed, const Distribution& base,
                               const std::vector<int>& coordinates);

/// The law's parameters begin with the bijector's elements. For a bijector that has none, the file format has this many
/// numbers there, which are not used.
inline constexpr int unused_numbers = 2;
LawPointer transformed_law(BijectorPointer bijector, LawPointer base);

}  // namespace mixden::detail
