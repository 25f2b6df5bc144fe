#include "mixden/losses.hpp"

#include "core/fail.hpp"
#include "core/shapes.hpp"
#include "distributions/domain.hpp"
#include "mixden/families.hpp"

namespace mixden::losses {

using detail::fail;

namespace {

Tensor shaped(const Tensor& target, const Shape& shape, const std::string& wanted_by) {
  if (target.size() == size_of(shape)) return reshape(target, shape);
  fail<ShapeError>("the target has {} column(s), but {} needs {}", target.size(), wanted_by, size_of(shape));
}

Tensor like(const Tensor& target, const Tensor& output) {
  return cast(shaped(target, output.shape(), "the output of shape " + to_string(output.shape())), output.dtype());
}

/// The target as one value of the distribution, or as a stack of several.
Tensor values_for(const Distribution& distribution, const Tensor& target, const Shape& several = {}) {
  const Shape shape = detail::join(detail::join(several, distribution.batch_shape()), distribution.event_shape());
  return shaped(
      target, shape,
      fmt::format("{} {}", several.empty() ? "the distribution" : "a pair of bounds for", to_string(distribution)));
}

Tensor surprise(const Distribution& distribution, const Tensor& target) {
  return -distribution.log_prob(values_for(distribution, target));
}

/// A loss whose target holds values of the distribution.
Loss of_outcomes(Loss::Allow allow, Loss::Function function) {
  return Loss(std::vector{
      Loss::Term{.output = "", .function = std::move(function), .allow = allow, .target_is_outcome = true}});
}

}  // namespace

Loss negative_log_likelihood() {
  return of_outcomes(Loss::Allow::nothing, [](const Outputs& outputs, const Tensor& target) {
    return surprise(outputs.distribution(), target);
  });
}

Loss negative_log_likelihood(const Head& head) {
  return [head](const Outputs& outputs, const Tensor& target) {
    const Tensor raw = outputs.tensor();
    if (raw.rank() == 0 || raw.shape().back() != head.width) {
      fail<ShapeError>("the model's output has shape {}, but the head takes {} values", to_string(raw.shape()),
                       head.width);
    }
    return surprise(head.build(raw), target);
  };
}

Loss negative_log_likelihood(const TensorFunction<Distribution>& distribution) {
  return [distribution](const Outputs& outputs, const Tensor& target) {
    std::vector<Tensor> arguments;
    for (const auto& [name, value] : outputs.items()) arguments.push_back(value.tensor());
    if (distribution.arity() != 0 && distribution.arity() != arguments.size()) {
      fail<ShapeError>("the model has {} output(s), but the loss's function takes {}", arguments.size(),
                       distribution.arity());
    }
    return surprise(distribution(arguments), target);
  };
}

Loss with_missing_targets() {
  return of_outcomes(Loss::Allow::nan, [](const Outputs& outputs, const Tensor& target) {
    return -outputs.distribution().log_prob_observed(values_for(outputs.distribution(), target));
  });
}

Loss with_censored_targets() {
  return of_outcomes(Loss::Allow::infinities, [](const Outputs& outputs, const Tensor& target) {
    const Tensor bounds = values_for(outputs.distribution(), target, {2});
    return -outputs.distribution().log_prob_between(bounds[0], bounds[1]);
  });
}

Loss crps() {
  return of_outcomes(Loss::Allow::nothing, [](const Outputs& outputs, const Tensor& target) {
    return outputs.distribution().crps(values_for(outputs.distribution(), target));
  });
}

Loss squared_error() {
  return [](const Outputs& outputs, const Tensor& target) {
    return mean(flatten(square(outputs.tensor() - like(target, outputs.tensor()))));
  };
}

Loss cross_entropy() {
  return [](const Outputs& outputs, const Tensor& target) {
    const Tensor logits = outputs.tensor();
    if (target.size() != logits.size()) return surprise(Categorical::from_logits(logits), target);
    const Tensor probabilities = like(target, logits);
    return -where(probabilities, probabilities * log_softmax(logits), 0.0);
  };
}

Loss binary_cross_entropy() {
  return [](const Outputs& outputs, const Tensor& target) {
    const Tensor logits = outputs.tensor();
    const Tensor probabilities = like(target, logits);
    return mean(flatten(probabilities * softplus(-logits) + (1.0 - probabilities) * softplus(logits)));
  };
}

Loss weighted(const std::vector<Weighted>& terms) {
  if (terms.empty()) fail<ArgumentError>("a weighted loss needs at least one term");
  std::vector<Loss::Term> all;
  for (const auto& [output, loss, weight] : terms) {
    if (loss.terms().size() > 1) fail<ArgumentError>("the loss on \"{}\" is itself a weighted sum", output);
    Loss::Term term = loss.terms().empty() ? negative_log_likelihood().terms()[0] : loss.terms()[0];
    term.output = output;
    term.weight = detail::is_known_within(term.weight, {1, 1, true, true, "1"}) ? weight : term.weight * weight;
    all.push_back(std::move(term));
  }
  return Loss(std::move(all));
}

}  // namespace mixden::losses
