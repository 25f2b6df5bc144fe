#include "distributions/numerics/matrices.hpp"
#include "distributions/queries/from_draws.hpp"

namespace mixden {

using namespace detail;

namespace {

using Arguments = const std::vector<Tensor>&;

/// A moment of the shape batch + `own`, or empty if it needs Monte Carlo.
Tensor exact(const Distribution& distribution, std::string_view what, const Shape& own,
             const std::function<Tensor(const DistributionImpl&)>& moment) {
  if (!distribution.impl().has_exact_moments()) return {};
  return answer(distribution, {}, fmt::format("{} does not exist: it", what), [&](const Distribution& d, Arguments) {
    const Tensor value = moment(d.impl());
    return value.defined() ? broadcast_to(value, join(d.batch_shape(), own)) : value;
  });
}

SampleMoments of_draws(const Distribution& distribution, std::string_view what) {
  return sample_moments(distribution, {}, what, [](const Distribution& d, Arguments) { return d.sample(); });
}

}  // namespace

Estimate Distribution::mean() const {
  if (const auto drawn = drawn_moments(*this)) return drawn->mean;
  const Tensor value = exact(*this, "the mean", event_shape(), &DistributionImpl::mean);
  return value.defined() ? Estimate{value} : of_draws(*this, "the mean").mean;
}

Estimate Distribution::variance() const {
  if (const auto drawn = drawn_moments(*this)) return drawn->variance;
  const Tensor value = exact(*this, "the variance", event_shape(), &DistributionImpl::variance);
  return value.defined() ? Estimate{value} : of_draws(*this, "the variance").variance;
}

Estimate Distribution::stddev() const {
  const Tensor value = exact(*this, "the standard deviation", event_shape(),
                             [](const DistributionImpl& d) { return sqrt(d.variance()); });
  if (value.defined() && kind() != "sampled") return {value};
  const Estimate squared = variance();
  const Tensor root = sqrt(squared);
  return {root, where(root > 0.0, squared.standard_error / (2.0 * root), 0.0)};
}

Estimate Distribution::covariance() const {
  const Tensor value = exact(*this, "the covariance", Shape(2, impl().event_size()), &DistributionImpl::covariance);
  if (value.defined()) return {value};
  return sample_moments(*this, {mean()}, "the covariance",
                        [](const Distribution& d, Arguments centre) {
                          const Tensor apart = flatten_last(d.sample() - centre[0], d.event_shape());
                          return outer(apart, apart);
                        })
      .mean;
}

Estimate Distribution::entropy() const {
  const Tensor value = exact(*this, "the entropy", {}, &DistributionImpl::entropy);
  if (value.defined()) return {value};
  return sample_moments(*this, {}, "the entropy",
                        [](const Distribution& d, Arguments) { return -d.log_prob(d.sample()); })
      .mean;
}

}  // namespace mixden
