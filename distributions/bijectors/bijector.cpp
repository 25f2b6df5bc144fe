#include "distributions/bijectors/bijector.hpp"

#include <algorithm>

namespace mixden::detail {

BijectorImpl::BijectorImpl(std::string name, const BijectorTraits& traits, std::vector<Slot> slots)
    : name_(std::move(name)), traits_(traits), slots_(std::move(slots)) {
  // The sizes may come from a file, and their sum must not overflow.
  for (const Slot& slot : slots_) arity_ = size_of({arity_ + slot.size});
}

bool BijectorImpl::accepts(const double* p) const {
  return std::ranges::all_of(slots_, [&](const Slot& slot) {
    const double* first = std::exchange(p, p + slot.size);
    return std::all_of(first, p, [&](double x) { return slot.domain.contains(x); });
  });
}

int parameter_size(const Spec& spec, const std::string& name, int rank) {
  const auto found = spec.parameters.find(name);
  return rank == 0 || found == spec.parameters.end() ? 1 : size_of(take_last(found->second.shape(), rank));
}

}  // namespace mixden::detail
