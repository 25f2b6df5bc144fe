#include "distributions/queries/answer.hpp"

#include <algorithm>

#include "distributions/structure.hpp"
#include "graph/node.hpp"
#include "runtime/program.hpp"

namespace mixden::detail {

bool is_traced(const Distribution& distribution) {
  return std::ranges::any_of(free_tensors(distribution), &Tensor::is_traced);
}

Distribution defer(const Distribution& distribution) {
  const std::vector<Tensor> tensors = free_tensors(distribution);
  std::vector<Tensor> deferred = tensors;
  for (Tensor& tensor : deferred) tensor = defer(tensor);
  return replace(distribution, tensors, deferred);
}

Tensor answer(const Distribution& distribution, const Tensor& argument, std::string_view what, const Query& query) {
  if (is_traced(distribution) || argument.is_traced()) return query(distribution, argument);
  Tensor result = query(defer(distribution), defer(argument));
  // A result that depends on no row still has one for each.
  if (!result.is_per_row() && (distribution.rows() != 1 || argument.is_per_row())) {
    const Tensor zeros = make_constant(Buffer(result.dtype(), std::max(distribution.rows(), argument.rows())), {},
                                       std::max(distribution.rows(), argument.rows()));
    result = result + defer(zeros);
  }
  if (result.is_traced()) result = compute({result})[0];
  if (is_checkable(result)) check_no_nan(result, what);
  return result;
}

}  // namespace mixden::detail
