#pragma once

#include "distributions/impl.hpp"
#include "graph/kernel.hpp"

// The one list of what a file can name. For each kind, its own file defines `make_<kind>`; for each law,
// `read_<law>_law`, which reads what follows the first word of the law's name; and for each bijector, likewise,
// `make_<name>_bijector` and `read_<name>_bijector`.
// clang-format off

/// Scalar families, each of which is both a kind and a law.
#define MIXDEN_FAMILIES(X)                                                                                        \
  X(bernoulli) X(beta) X(binomial) X(categorical) X(custom) X(deterministic) X(exponential) X(gamma)              \
  X(generalized_pareto) X(gumbel) X(johnson_su) X(laplace) X(log_normal) X(logistic) X(negative_binomial)         \
  X(normal) X(poisson) X(sampled) X(student_t) X(truncated_normal) X(tweedie) X(uniform) X(von_mises) X(weibull)

#define MIXDEN_DISTRIBUTIONS(X)                                                                                   \
  MIXDEN_FAMILIES(X) X(dirichlet) X(multivariate_normal_diag) X(multivariate_normal_low_rank)                     \
  X(multivariate_normal_tril) X(multivariate_student_t) X(affine) X(blockwise) X(independent) X(joint_named)      \
  X(joint_sequential) X(mixture) X(mixture_same_family) X(transformed) X(truncated) X(autoregressive) X(bounded)  \
  X(coupling)

#define MIXDEN_LAWS(X) MIXDEN_FAMILIES(X) X(mixture) X(mixture_same_family) X(transformed) X(truncated)

#define MIXDEN_BIJECTORS(X) X(affine) X(custom) X(exp) X(negate) X(sigmoid) X(softplus) X(spline) X(tanh)
// clang-format on

namespace mixden::detail {

#define MIXDEN_DECLARE(kind) Distribution make_##kind(Spec spec);
MIXDEN_DISTRIBUTIONS(MIXDEN_DECLARE)
#undef MIXDEN_DECLARE

#define MIXDEN_DECLARE(law) LawPointer read_##law##_law(Words& words);
MIXDEN_LAWS(MIXDEN_DECLARE)
#undef MIXDEN_DECLARE

class BijectorImpl;
using BijectorPointer = std::shared_ptr<const BijectorImpl>;

#define MIXDEN_DECLARE(name)                                \
  BijectorPointer make_##name##_bijector(const Spec& spec); \
  BijectorPointer read_##name##_bijector(Words& words);
MIXDEN_BIJECTORS(MIXDEN_DECLARE)
#undef MIXDEN_DECLARE

/// Each of the functions below throws DataError for an unknown name.
Distribution make_distribution(Spec spec);
LawPointer read_law(Words& words);
/// `spec` is that of the transformed distribution, and gives the sizes of the bijector's parameters.
BijectorPointer make_bijector(std::string_view name, const Spec& spec);
BijectorPointer read_bijector(Words& words);
std::shared_ptr<const Kernel> kernel_named(const std::string& name);

}  // namespace mixden::detail
