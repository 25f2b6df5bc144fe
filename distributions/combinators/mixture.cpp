#include "distributions/combinators/mixture.hpp"

#include <algorithm>

#include "distributions/combinators/chosen_component.hpp"
#include "distributions/combinators/mixture_law.hpp"
#include "distributions/flat/flat_form.hpp"
#include "distributions/numerics/matrices.hpp"
#include "distributions/registry.hpp"
#include "distributions/structure.hpp"
#include "mixden/combinators.hpp"

namespace mixden::detail {
namespace {

const CategoricalImpl& as_weights(const DistributionImpl& part) {
  const auto* weights = dynamic_cast<const CategoricalImpl*>(&part);
  if (!weights) fail<ArgumentError>("a mixture's weights are {}; they must be categorical", part.spec().kind);
  return *weights;
}

Distribution with_zero(const Bernoulli& zero, const Distribution& other) {
  const Tensor logit = zero.parameter("logits");
  return Mixture(Categorical::from_logits(-softplus(stack({-logit, logit}))), {Deterministic(0.0), other});
}

}  // namespace

MixtureImpl::MixtureImpl(Spec spec)
    : DistributionImpl(std::move(spec)),
      weights_(as_weights(part(0))),
      count_(weights_.classes()),
      same_family_(this->spec().kind == "mixture_same_family") {
  if (same_family_) {
    expect_parts(2);
    if (take_last(part(1).batch_shape(), 1) != Shape{count_}) {
      fail<ShapeError>(
          "mixture_same_family: the weights have shape {}, so the components' batch shape {} must end in {}",
          to_string(weights_.logits().shape()), to_string(part(1).batch_shape()), count_);
    }
  } else if (std::ssize(members()) != count_) {
    fail<ShapeError>("mixture: there are {} weights for {} components", count_, members().size());
  }
  batch_shape_ = weights_.batch_shape();
  event_shape_ = part(1).event_shape();
  for (const Distribution& member : members()) {
    if (member.event_shape() != event_shape_) {
      fail<ShapeError>("mixture: the components have the event shapes {} and {}", to_string(event_shape_),
                       to_string(member.event_shape()));
    }
    batch_shape_ = broadcast_shapes(batch_shape_, drop_last(member.batch_shape(), same_family_ ? 1 : 0),
                                    "mixture (the weights and the components)");
  }
}

std::vector<Distribution> MixtureImpl::components() const {
  if (!same_family_) return {members().begin(), members().end()};
  std::vector<Distribution> result(count_);
  for (int k = 0; k < count_; ++k) result[k] = select_batch(members()[0], 1, k);
  return result;
}

Measure MixtureImpl::measure(int coordinate) const {
  Measure result = part(1).measure(coordinate);
  for (const Distribution& member : members().subspan(1)) result = combine(result, member.impl().measure(coordinate));
  return result;
}

bool MixtureImpl::has_mixed_measure() const {
  return std::ranges::any_of(iota(event_size()), [&](int i) { return measure(i) == Measure::mixed; });
}

Tensor MixtureImpl::join_answers(std::vector<Tensor> answers, const Shape& tail) const {
  if (!std::ranges::all_of(answers, &Tensor::defined)) return {};
  if (same_family_) return fill_last(answers[0], join({count_}, tail));
  for (Tensor& answer : answers) answer = fill_last(answer, tail);
  return stack(answers, -1 - static_cast<int>(tail.size()));
}

Tensor MixtureImpl::each(const Shape& tail, const std::function<Tensor(const DistributionImpl&)>& ask) const {
  std::vector<Tensor> answers;
  for (const Distribution& member : members()) answers.push_back(ask(member.impl()));
  return join_answers(std::move(answers), tail);
}

// A mass is infinitely more than a density, so only the components that put masses on most coordinates count.
Likelihood MixtureImpl::weigh(const Observation& observation) const {
  const Observation lifted = observation.map([&](const Tensor& x) { return lift(x, event_rank()); });
  std::vector<Tensor> masses;
  const Tensor terms = log_softmax(weights_.logits()) + each({}, [&](const DistributionImpl& member) {
                         const Likelihood own = member.likelihood(lifted);
                         masses.push_back(own.masses);
                         return own.log;
                       });
  if (!has_mixed_measure()) return {terms, {}};
  const Tensor joined = join_answers(std::move(masses), event_shape_);
  const Tensor rank = where(equal(terms, -INFINITY), -1.0, sum_last(joined, event_rank()));
  const Tensor counts = equal(rank, expand_dims(max(rank), -1));
  return {where(counts, terms, -INFINITY), where(insert_axes(counts, event_rank()), joined, 0.0)};
}

Likelihood MixtureImpl::likelihood(const Observation& observation) const {
  const Likelihood terms = weigh(observation);
  Tensor total = logsumexp(terms.log);
  if (same_family_ && observation.is_complete())
    total = part(1).fuse_mixture(weights_.logits(), observation.low, 0, total);
  return {total, terms.masses.defined() ? max(terms.masses, -1 - event_rank()) : fixed_masses(observation)};
}

Tensor MixtureImpl::sample(const Shape& batch) const {
  if (is_slow_as_tensors(flat_form(*this))) return DistributionImpl::sample(batch);
  const Tensor one_hot = weights_.sample_one_hot(batch);
  const Tensor draws = each(event_shape_, [&](const DistributionImpl& member) {
    if (same_family_ && is_drawn_row_by_row(members()[0]))
      return lift(chosen_component(members()[0], one_hot).impl().sample(batch), event_rank());
    return member.sample(same_family_ ? join(batch, {count_}) : batch);
  });
  const Tensor chosen = insert_axes(one_hot, event_rank());
  // The choice passes no gradient, so the logits are brought in for a refusal to be noticed.
  const Tensor logit = insert_axes(select(weights_.logits(), 0), event_rank());
  return with_implicit_gradient(sum(where(chosen, draws, 0.0), -1 - event_rank()) + where(0.0, logit, 0.0));
}

// A component of weight 0 adds nothing, even if it is infinite or NaN.
Tensor MixtureImpl::average(const Tensor& values, int rank) const {
  const Tensor weights = insert_axes(weights_.probs(dtype()), rank);
  return sum(where(weights, weights * values, 0.0), -1 - rank);
}

Tensor MixtureImpl::offsets() const {
  const Tensor own = means();
  return own - insert_axes(average(own, event_rank()), 1, event_rank());
}

// The components are measured from the mixture's mean, since E[Y²] − E[Y]² would cancel.
Tensor MixtureImpl::variance() const {
  return average(each(event_shape_, &DistributionImpl::variance) + square(offsets()), event_rank());
}

Tensor MixtureImpl::covariance() const {
  const Tensor own = each({event_size(), event_size()}, &DistributionImpl::covariance);
  if (!own.defined()) return {};
  const Tensor apart = flatten_last(offsets(), event_shape_);
  return average(own + outer(apart, apart), 2);
}

Tensor MixtureImpl::log_tail(const Tensor& value, Tail tail) const {
  const Tensor tails = each({}, [&](const DistributionImpl& member) { return member.log_tail(lift(value, 0), tail); });
  return minimum(logsumexp(log_softmax(weights_.logits()) + tails), 0.0);
}

PackedLaw MixtureImpl::law() const {
  if (const FlatForm form = flat_form(*this); !form.empty()) return law_of(form);
  std::vector<LawPointer> laws;
  std::vector<Tensor> parameters{weights_.probs(float64)};
  for (const Distribution& member : members()) {
    const PackedLaw own = member.impl().law();
    laws.push_back(own.law);
    parameters.push_back(same_family_ ? flatten_last(own.parameters, {count_, own.law->arity()}) : own.parameters);
  }
  return {mixture_law(count_, std::move(laws)), concatenate(parameters)};
}

Distribution MixtureImpl::rebuilt(const Distribution& weights,
                                  const std::function<Distribution(const Distribution&)>& change) const {
  Spec result{.kind = spec().kind, .parts = {weights}};
  for (const Distribution& member : members()) result.parts.push_back(change(member));
  // What is left of the components may no longer differ along their axis.
  if (same_family_ && take_last(result.parts[1].batch_shape(), 1) != Shape{count_}) {
    const Distribution only = select_batch(result.parts[1], result.parts[1].batch_shape().empty() ? 0 : 1, 0);
    result.kind = "mixture";
    result.parts.resize(1);
    result.parts.resize(count_ + 1, only);
  }
  return make<MixtureImpl>(std::move(result));
}

Distribution MixtureImpl::marginal(int coordinate) const {
  return rebuilt(spec().parts[0], [&](const Distribution& member) { return member.marginal(coordinate); });
}

Distribution MixtureImpl::marginal_of(const std::vector<int>& coordinates) const {
  return rebuilt(spec().parts[0], [&](const Distribution& member) { return member.marginal_of(coordinates); });
}

Distribution MixtureImpl::conditional(const std::vector<int>& coordinates, const Tensor& values) const {
  const Distribution known = marginal_of(coordinates);
  const Tensor logits = static_cast<const MixtureImpl&>(known.impl()).weigh({values}).log;
  return rebuilt(Categorical::from_logits(log_softmax(logits)),
                 [&](const Distribution& member) { return member.impl().conditional(coordinates, lift(values, 1)); });
}

Distribution make_mixture(Spec spec) { return make<MixtureImpl>(std::move(spec)); }
Distribution make_mixture_same_family(Spec spec) { return make<MixtureImpl>(std::move(spec)); }

}  // namespace mixden::detail

namespace mixden {

MixtureSameFamily::MixtureSameFamily(const Categorical& weights, const Distribution& components)
    : Distribution(detail::make_mixture({.kind = "mixture_same_family", .parts = {weights, components}})) {}

Mixture::Mixture(const Categorical& weights, const std::vector<Distribution>& components)
    : Distribution([&] {
        detail::Spec spec{.kind = "mixture", .parts = components};
        spec.parts.insert(spec.parts.begin(), weights);
        return detail::make_mixture(std::move(spec));
      }()) {}

ZeroInflated::ZeroInflated(const Bernoulli& zero, const Distribution& base)
    : Distribution(detail::with_zero(zero, base)) {}

Hurdle::Hurdle(const Bernoulli& zero, const Distribution& base)
    : Distribution(detail::with_zero(zero, Truncated(base, base.impl().is_discrete(0) ? 1.0 : 0.0, INFINITY))) {}

}  // namespace mixden
