#include "distributions/queries/answer.hpp"

#include <algorithm>

#include "distributions/structure.hpp"
#include "graph/interpreter.hpp"
#include "graph/node.hpp"
#include "runtime/jobs.hpp"
#include "runtime/program.hpp"

namespace mixden::detail {
namespace {

Distribution with_each(const Distribution& distribution, Tensor (*change)(const Tensor&)) {
  const std::vector<Tensor> tensors = free_tensors(distribution);
  std::vector<Tensor> changed(tensors.size());
  std::ranges::transform(tensors, changed.begin(), change);
  return replace(distribution, tensors, changed);
}

}  // namespace

bool is_traced(const Distribution& distribution) {
  return std::ranges::any_of(free_tensors(distribution), &Tensor::is_traced);
}
bool has_rows(const Distribution& distribution) {
  return std::ranges::any_of(free_tensors(distribution), &Tensor::is_per_row);
}

Distribution defer(const Distribution& distribution) { return with_each(distribution, defer); }

std::vector<Tensor> settle(std::vector<Tensor> tensors) {
  if (std::ranges::any_of(tensors, &Tensor::is_traced)) return compute(tensors);
  for (Tensor& tensor : tensors) tensor = evaluate(tensor);
  return tensors;
}

Distribution settle(const Distribution& distribution) {
  std::vector<Tensor> traced = free_tensors(distribution);
  std::erase_if(traced, [](const Tensor& tensor) { return !tensor.is_traced(); });
  return replace(distribution, traced, settle(traced));
}

Distribution snapshot(const Distribution& distribution, std::string_view query) {
  if (is_traced(distribution)) fail<ArgumentError>("{} is available for predictions, but not while tracing", query);
  return with_each(distribution, [](const Tensor& tensor) { return defer(evaluate(tensor)); });
}

Tensor answer(const Distribution& distribution, const std::vector<Tensor>& arguments, std::string_view what,
              const Query& query) {
  if (is_traced(distribution) || std::ranges::any_of(arguments, &Tensor::is_traced))
    return query(distribution, arguments);
  std::vector<Tensor> deferred(arguments.size());
  std::ranges::transform(arguments, deferred.begin(), [](const Tensor& argument) { return defer(argument); });
  const Distribution stand_in = defer(distribution);
  Tensor result = query(stand_in, deferred);
  if (!result.defined()) return result;
  // Every table takes part, so that their rows are compared, and a result that depends on none still has them.
  std::vector<Tensor> outputs = free_tensors(stand_in);
  outputs.insert(outputs.end(), deferred.begin(), deferred.end());
  std::erase_if(outputs, [](const Tensor& tensor) { return !tensor.is_per_row(); });
  if (!outputs.empty()) result = compute({with_rows(result)}, {.tables = outputs})[0];
  if (is_checkable(result)) check_no_nan(result, what);
  return result;
}

void for_each_member(const Distribution& distribution, const Tensor& parameters,
                     const std::function<void(std::size_t, const double*)>& visit) {
  const std::size_t width = parameters.shape().back();
  const Tensor all =
      settle({broadcast_to(parameters, join(distribution.batch_shape(), take_last(parameters.shape(), 1)))})[0];
  const Buffer& values = *all.node().values;
  run_jobs(distribution.rows() * size_of(distribution.batch_shape()), 0, [&](std::size_t index) {
    visit(index, static_cast<const double*>(values.data(index * width % values.size())));
  });
}

}  // namespace mixden::detail
