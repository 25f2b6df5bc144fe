#include "estimator/exposure.hpp"

#include "distributions/registry.hpp"
#include "mixden/combinators.hpp"

namespace mixden::detail {
namespace {

/// Exposes a mixture of 0 and a positive amount. Events are taken to be Poisson, with the rate that gives the chance of
/// 0; the amount is scaled so that the mean is proportional to `times`.
Distribution thinned(const Distribution& zero_or_amount, const Tensor& times) {
  const std::vector<Distribution>& parts = zero_or_amount.parts();
  const Tensor logits = parts[0].parameter("logits");
  // The limit keeps the chance of an event from rounding to 0.
  const Tensor rate = softplus(maximum(select(logits, 1) - select(logits, 0), -50.0));
  const Tensor expected = cast(times, rate.dtype()) * rate;
  const Tensor chance = -expm1(-expected);
  return Mixture(Categorical::from_logits(stack({-expected, log(chance)})),
                 {parts[1], Affine(parts[2], 0.0, times * -expm1(-rate) / chance)});
}

}  // namespace

Distribution exposed(const Distribution& distribution, const Tensor& times) {
  const std::string& kind = distribution.kind();
  if (distribution.impl().measure(0) == Measure::density) return Affine(distribution, 0.0, times);
  Spec spec = distribution.impl().spec();
  if (kind == "mixture" && spec.parts.size() == 3 && spec.parts[2].impl().measure(0) == Measure::density)
    return thinned(distribution, times);
  const Tensor factor = cast(times, distribution.dtype());
  const auto multiply = [&](const char* name, const Tensor& by) {
    spec.parameters[name] = spec.parameters.at(name) * by;
  };
  if (kind == "poisson") multiply("rate", factor);
  if (kind == "negative_binomial" || kind == "tweedie") multiply("mean", factor);
  // With this dispersion, a Tweedie's events come more often and keep their sizes.
  if (kind == "tweedie") multiply("dispersion", pow(factor, 1.0 - spec.parameters.at("power")));
  for (Distribution& part : spec.parts) part = exposed(part, times);
  return make_distribution(std::move(spec));
}

}  // namespace mixden::detail
