#include "distributions/queries/divergence.hpp"

#include "distributions/numerics/matrices.hpp"
#include "distributions/plain_form.hpp"
#include "distributions/queries/law_kernels.hpp"
#include "distributions/queries/monte_carlo.hpp"
#include "distributions/structure.hpp"

namespace mixden::detail {
namespace {

Tensor between_normals(const Ellipse& p, const Ellipse& q) {
  const Tensor own = cholesky(p.scatter);
  const Tensor other = cholesky(q.scatter);
  const Tensor whitened = solve_lower(expand_dims(other, -3), move_axis(own, -1, -2));
  return 0.5 * (sum_last(square(whitened), 2) - own.shape().back() + sum(square(solve_lower(other, p.loc - q.loc)))) +
         sum(log(diagonal_of(other) / diagonal_of(own)));
}

}  // namespace

Tensor exact_divergence(const Distribution& p, const Distribution& q) {
  if (Tensor closed = p.impl().divergence(q.impl()); closed.defined()) return closed;
  const Distribution plain_p = plain_form(p);
  const Distribution plain_q = plain_form(q);
  if (Tensor closed = plain_p.impl().divergence(plain_q.impl()); closed.defined()) return closed;
  if (p.impl().event_size() == 1 && p.impl().has_cdf() && q.impl().has_cdf()) {
    return ask_divergence(p.marginal(0).impl().law(), q.marginal(0).impl().law());
  }
  const std::optional<Ellipse> first = ellipse_of(plain_p);
  const std::optional<Ellipse> second = ellipse_of(plain_q);
  return first && second && !first->df.defined() && !second->df.defined() ? between_normals(*first, *second) : Tensor();
}

}  // namespace mixden::detail

mixden::Estimate mixden::kl_divergence(const Distribution& p, const Distribution& q) {
  using namespace detail;
  using Arguments = const std::vector<Tensor>&;
  if (p.event_shape() != q.event_shape()) {
    fail<ShapeError>("kl_divergence: the event shapes {} and {} differ", to_string(p.event_shape()),
                     to_string(q.event_shape()));
  }
  const Shape batch = broadcast_shapes(p.batch_shape(), q.batch_shape(), "kl_divergence");
  const std::vector<Tensor> theirs = free_tensors(q);
  const Tensor value = answer(p, theirs, "the divergence", [&](const Distribution& d, Arguments x) {
    const Tensor exact = exact_divergence(d, replace(q, theirs, x));
    return exact.defined() ? broadcast_to(exact, batch) : exact;
  });
  if (value.defined()) return {value};
  return sample_moments(p, theirs, "the divergence",
                        [&](const Distribution& d, Arguments x) {
                          const Tensor draw = d.impl().sample(batch);
                          const Likelihood own = d.impl().likelihood({draw});
                          const Likelihood other = replace(q, theirs, x).impl().likelihood({draw});
                          const Tensor unlike = sum_last(fill_last(abs(own.masses - other.masses), d.event_shape()),
                                                         d.impl().event_rank());
                          return where(unlike, INFINITY, own.log - other.log);
                        })
      .mean;
}
