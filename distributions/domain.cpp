#include "distributions/domain.hpp"

#include "core/fail.hpp"
#include "graph/node.hpp"

namespace mixden::detail {

bool is_checkable(const Tensor& tensor) { return tensor.node().op == Op::constant && !tensor.is_traced(); }

void check_domain(const Tensor& tensor, const Domain& domain, std::string_view what) {
  if (!is_checkable(tensor)) return;
  const Buffer& values = *tensor.node().values;
  for (std::size_t i = 0; i < values.size(); ++i) {
    if (domain.contains(values[i])) continue;
    const std::size_t size = tensor.size();
    std::string place = tensor.is_per_row() ? fmt::format(" at row {}", i / size) : "";
    if (size > 1) place += fmt::format("{} element {}", place.empty() ? " at" : ",", i % size);
    fail<ArgumentError>("{} is {}{}; it must be {}", what, std::isnan(values[i]) ? "NaN" : fmt::format("{}", values[i]),
                        place, domain.description);
  }
}

}  // namespace mixden::detail
