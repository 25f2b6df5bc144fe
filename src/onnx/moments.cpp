#include "onnx/moments.hpp"

#include "distributions/combinators/mixture.hpp"
#include "distributions/combinators/truncated.hpp"
#include "distributions/queries/from_draws.hpp"
#include "distributions/registry.hpp"
#include "distributions/structure.hpp"
#include "graph/traversal.hpp"
#include "onnx/draws.hpp"
#include "onnx/quadrature.hpp"
#include "onnx/translation.hpp"

namespace mixden::detail::onnx {
namespace {

/// A distribution of the same mean and variance, in which normals stand for the parts whose moments need quadrature.
Distribution with_closed_moments(const Distribution& distribution) {
  Spec spec = distribution.impl().spec();
  if (spec.kind == "von_mises" || (spec.kind == "truncated" && cut_of(spec) == Cut::unknown)) {
    const auto [mean, variance] = moments_by_quadrature(distribution);
    if (!mean.defined()) refuse_moments(fmt::format("{} has none in closed form", to_string(distribution)));
    return make_normal(
        {"normal",
         {{"loc", with_rows(broadcast_to(mean, distribution.batch_shape()))}, {"scale", with_rows(sqrt(variance))}}});
  }
  if (spec.kind == "custom" || spec.kind == "transformed") {
    const std::string& name = spec.texts.at(spec.texts.contains("name") ? "name" : "bijector");
    refuse_moments(fmt::format("the {} \"{}\" has none in closed form", spec.kind == "custom" ? "family" : "bijector",
                               printable(name)));
  }
  for (Distribution& part : spec.parts) part = with_closed_moments(part);
  return make_distribution(std::move(spec));
}

/// The probability of each class. `log_prob` would serve for any distribution, but compares each value with each class.
Tensor masses_of(const Distribution& scalar, int classes) {
  const auto* own = dynamic_cast<const CategoricalImpl*>(&scalar.impl());
  if (own && own->classes() == classes) return own->probs(float64);
  const auto* mixture = dynamic_cast<const MixtureImpl*>(&scalar.impl());
  if (!mixture) return cast(exp(scalar.impl().log_prob(counting(classes))), float64);
  const Tensor weights = mixture->weights().probs(float64);
  Tensor total = 0.0;
  for (int k = 0; const Distribution& component : mixture->components())
    total = total + weights[k++] * masses_of(component, classes);
  return total;
}

}  // namespace

Moments::Moments(Distribution distribution, const Packed& packed) : distribution_(std::move(distribution)) {
  Tensor variance;
  const Shape shape = value_shape(distribution_);
  if (distribution_.impl().has_exact_moments()) {
    const Distribution closed = with_closed_moments(distribution_);
    mean_ = broadcast_to(closed.impl().mean(), shape);
    variance = broadcast_to(closed.impl().variance(), shape);
  } else if (is_dear_to_draw(distribution_) && distribution_.batch_shape().empty()) {
    draws_ = replayed_draws(packed);
    mean_ = mixden::mean(draws_);
    variance = sum(square(draws_ - expand_dims(mean_, -1))) / (draws_.shape().back() - 1);
  } else {
    refuse_moments(fmt::format("{} has dependent parts", to_string(distribution_)));
  }
  mean_ = reshape(cast(mean_, float64), shape);
  stddev_ = reshape(cast(sqrt(variance), float64), shape);
}

Tensor Moments::probabilities(int coordinate, int classes) const {
  if (!draws_.defined()) return masses_of(distribution_.marginal(coordinate), classes);
  // As in the library's marginal from draws, one extra draw is spread evenly over the classes.
  const Tensor counts = sum(equal(expand_dims(counting(classes), -1), draws_[coordinate]));
  return (counts + 1.0 / classes) / (draws_.shape().back() + 1);
}

void refuse_moments(std::string_view reason) {
  fail<ArgumentError>(
      "cannot export the mean and standard deviation, since {}. Export without them, by --no-moments; a Decoder finds "
      "them from the parameters",
      reason);
}

}  // namespace mixden::detail::onnx
