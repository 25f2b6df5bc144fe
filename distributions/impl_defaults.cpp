// The default implementations of DistributionImpl's queries, for kinds that have no closed form of their own.
#include <algorithm>
#include <numbers>

#include "distributions/families/normal.hpp"
#include "distributions/flat/flat_form.hpp"
#include "distributions/impl.hpp"
#include "distributions/numerics/formulas.hpp"
#include "distributions/queries/law_kernels.hpp"
#include "graph/node.hpp"

namespace mixden::detail {
namespace {

/// The mean of |X| for a normal X.
Tensor mean_distance(const Tensor& loc, const Tensor& scale) {
  const Tensor z = loc / (std::numbers::sqrt2 * scale);
  return loc * (1.0 - erfc(z)) + std::numbers::sqrt2 * std::numbers::inv_sqrtpi * scale * exp(-square(z));
}

/// E|Y − value| − ½ E|Y − Y′| (Grimit and others, 2006).
Tensor normal_mixture_crps(const FlatGroup& mixture, const Tensor& value) {
  const auto& [weights, locs, scales, origins] = mixture;
  const auto down = [](const Tensor& x) { return expand_dims(x, -1); };
  const auto across = [](const Tensor& x) { return expand_dims(x, -2); };
  const Tensor to_value = where(weights, weights * mean_distance(down(value) - locs, scales), 0.0);
  // Plain operations put rows across the lanes, which suits few components, but hold a value for every pair.
  constexpr int most_in_pairs = 16;
  if (locs.shape().back() > most_in_pairs)
    return sum(to_value) - 0.5 * make_apply(normal_mixture_distance_kernel(), concatenate({weights, locs, scales}));
  const Tensor apart = mean_distance(down(locs) - across(locs), sqrt(down(square(scales)) + across(square(scales))));
  return sum(to_value - 0.5 * weights * sum(across(weights) * apart));
}

Tensor of_each_coordinate(const DistributionImpl& impl, Tensor (DistributionImpl::*moment)() const) {
  std::vector<Tensor> values(impl.event_size());
  for (int i = 0; i < std::ssize(values); ++i) values[i] = (impl.marginal(i).impl().*moment)();
  const Tensor all = stack(values);
  return reshape(all, join(drop_last(all.shape()), impl.event_shape()));
}

}  // namespace

Tensor DistributionImpl::sample(const Shape& batch) const {
  return with_implicit_gradient(cast(ask_law("draw", random_uniform(batch, float64)), dtype_));
}

bool DistributionImpl::has_exact_moments() const {
  return std::ranges::all_of(spec_.parts, [](const Distribution& each) { return each.impl().has_exact_moments(); });
}

Tensor DistributionImpl::mean() const {
  return event_shape_.empty() ? ask_law("mean") : of_each_coordinate(*this, &DistributionImpl::mean);
}

Tensor DistributionImpl::variance() const {
  return event_shape_.empty() ? ask_law("variance") : of_each_coordinate(*this, &DistributionImpl::variance);
}

Tensor DistributionImpl::covariance() const {
  return event_size() == 1 ? expand_dims(flatten_last(variance(), event_shape_), -1) : Tensor();
}

Tensor DistributionImpl::entropy() const { return event_shape_.empty() ? ask_law("entropy") : Tensor(); }
Tensor DistributionImpl::divergence(const DistributionImpl&) const { return {}; }

bool DistributionImpl::has_cdf() const {
  return std::ranges::all_of(spec_.parts, [](const Distribution& each) { return each.impl().has_cdf(); });
}

Tensor DistributionImpl::log_tail(const Tensor&, Tail) const { refuse("the cdf"); }
PackedLaw DistributionImpl::law() const { refuse("this query"); }

Tensor DistributionImpl::quantile(const Tensor& probability) const {
  const FlatForm form = flat_form(*this);
  if (!is_all_normal(form)) return with_implicit_gradient(ask_law("quantile", probability), probability);
  const auto& [weights, locs, scales, origins] = form.at(FlatFamily::normal);
  const Tensor arguments = concatenate({weights, locs, scales, expand_dims(cast(probability, float64), -1)});
  return with_implicit_gradient(make_apply(normal_mixture_quantile_kernel(), arguments), probability);
}

Tensor DistributionImpl::crps(const Tensor& value) const {
  const FlatForm form = flat_form(*this, dtype_);
  return is_all_normal(form) ? normal_mixture_crps(form.at(FlatFamily::normal), suit(value)) : ask_law("crps", value);
}

Distribution DistributionImpl::marginal(int) const { refuse("a marginal"); }
Distribution DistributionImpl::marginal_of(const std::vector<int>&) const {
  refuse("a marginal of several coordinates");
}
Distribution DistributionImpl::conditional(const std::vector<int>&, const Tensor&) const { refuse("a conditional"); }
Tensor DistributionImpl::responsibilities(const Tensor&) const { refuse("a mixture's responsibilities"); }
Distribution DistributionImpl::moved(const Tensor&, const Tensor&) const { return {}; }
Distribution DistributionImpl::widened(const Tensor&, const Tensor&) const { return {}; }
Tensor DistributionImpl::width() const { return {}; }
Tensor DistributionImpl::fuse_mixture(const Tensor&, const Tensor&, int, const Tensor& plain) const { return plain; }

Tensor DistributionImpl::fixed_masses(const Observation& observation) const {
  std::vector<double> discrete(event_size());
  for (int i = 0; i < std::ssize(discrete); ++i) discrete[i] = is_discrete(i) ? 1 : 0;
  return where(observation.observed(), Tensor::shared(event_shape_, discrete), 1.0);
}

Likelihood DistributionImpl::scalar_likelihood(const Observation& observation, const Likelihood& at_low) const {
  if (observation.is_complete()) return at_low;
  const Tensor observed = observation.observed();
  Tensor otherwise = 0.0;
  if (observation.censored) {
    // Infinite bounds spare the observed rows the special functions.
    otherwise = formulas::log_between<Tensor>([&](const Tensor& x, Tail tail) { return log_tail(x, tail); },
                                              where(observed, -INFINITY, observation.low), Tail::at_least,
                                              where(observed, INFINITY, observation.high), Tail::at_most);
  }
  return {where(observed, at_low.log, otherwise), where(observed, at_low.masses, 1.0)};
}

Tensor DistributionImpl::with_implicit_gradient(const Tensor& value, const Tensor& probability) const {
  if (is_checkable(value)) return value;
  if (!event_shape_.empty() || measure(0) != Measure::density || !has_cdf()) {
    return refuse_gradient(
        value, fmt::format("draws and quantiles of this {} move in jumps, or have no cdf to follow", spec_.kind));
  }
  const Tensor x = stop_gradient(value);
  const Tensor below = log_tail(x, Tail::at_most);
  const Tensor above = log_tail(x, Tail::above);
  // The smaller tail has all its digits.
  const Tensor lower = below < above;
  Tensor residual = where(lower, -below, above);
  if (probability.defined()) residual = residual + where(lower, log(probability), -log1p(-probability));
  const Tensor slope = stop_gradient(exp(minimum(below, above) - log_prob(x)));
  const Tensor change = (residual - stop_gradient(residual)) * slope;
  const Tensor moving = x + cast(where(equal(change, 0.0), change, 0.0), x.dtype());
  return when_training(moving, refuse_gradient(value, "draws and quantiles have one only in training"));
}

Tensor DistributionImpl::ask_law(std::string_view query, const Tensor& argument) const {
  return detail::ask_law(law(), query, argument);
}

}  // namespace mixden::detail
