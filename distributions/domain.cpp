#include "distributions/domain.hpp"

#include <algorithm>

#include "core/fail.hpp"
#include "graph/node.hpp"
#include "kernels/reductions.hpp"
#include "runtime/program.hpp"

namespace mixden::detail {

bool is_checkable(const Tensor& tensor) { return tensor.node().values && !tensor.is_traced(); }

void check_domain(const Tensor& tensor, const Domain& domain, std::string_view what) {
  if (!is_checkable(tensor)) return;
  const Buffer& values = *tensor.node().values;
  if (domain.low == -INFINITY && domain.high == INFINITY && !domain.whole &&
      reductions(values.dtype()).all_finite(values.data(), values.size()))
    return;
  for (std::size_t i = 0; i < values.size(); ++i) {
    if (domain.contains(values[i])) continue;
    const std::size_t size = tensor.size();
    std::string place = tensor.is_per_row() ? fmt::format(" at row {}", i / size) : "";
    if (size > 1) place += fmt::format("{} element {}", place.empty() ? " at" : ",", i % size);
    fail<ArgumentError>("{} is {}{}; it must be {}", what, std::isnan(values[i]) ? "NaN" : fmt::format("{}", values[i]),
                        place, domain.description);
  }
}

void check_derived(const std::vector<Tensor>& tensors, const std::function<Tensor(const std::vector<Tensor>&)>& derive,
                   const Domain& domain, std::string_view what) {
  if (!std::ranges::all_of(tensors, is_checkable)) return;
  std::vector<Tensor> deferred = tensors;
  for (Tensor& tensor : deferred) tensor = defer(tensor);
  const Tensor derived = derive(deferred);
  check_domain(derived.is_traced() ? compute({derived})[0] : derived, domain, what);
}

bool is_known_within(const Tensor& tensor, const Domain& domain) {
  return is_checkable(tensor) && std::ranges::all_of(tensor.values(), [&](double x) { return domain.contains(x); });
}

}  // namespace mixden::detail
