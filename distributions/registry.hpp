#pragma once

#include "distributions/impl.hpp"

// The one list of what a file can name.

// clang-format off
/// For each kind, its own file defines `make_<kind>`.
#define MIXDEN_DISTRIBUTIONS(X)                                                                                     \
  X(affine)                                                                                                         \
  X(blockwise) X(categorical) X(independent) X(joint_sequential) X(mixture_same_family) X(multivariate_normal_diag) \
      X(multivariate_normal_tril) X(normal)

/// For each law, `read_<law>_law` reads what follows its first word.
#define MIXDEN_LAWS(X) X(affine) X(categorical) X(mixture) X(normal)
// clang-format on

namespace mixden::detail {

#define MIXDEN_DECLARE(kind) Distribution make_##kind(Spec spec);
MIXDEN_DISTRIBUTIONS(MIXDEN_DECLARE)
#undef MIXDEN_DECLARE

#define MIXDEN_DECLARE(law) LawPointer read_##law##_law(Words& words);
MIXDEN_LAWS(MIXDEN_DECLARE)
#undef MIXDEN_DECLARE

/// These throw DataError for an unknown name.
Distribution make_distribution(Spec spec);
LawPointer read_law(Words& words);
std::shared_ptr<const Kernel> kernel_named(const std::string& name);

}  // namespace mixden::detail
