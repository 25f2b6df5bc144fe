#include "distributions/families/scalar_family.hpp"

namespace mixden::detail::formulas {
namespace {

template <class T>
struct BernoulliFamily {
  static constexpr Traits traits{"bernoulli", {0, 1}, Measure::masses};
  static constexpr std::array fields{Field{"logits", domains::number}};
  T logits;

  std::pair<T, T> bounds() const { return {equal(logits, inf), logits > -inf}; }
  T log_prob(const T& k) const { return 0.0 - softplus((1.0 - 2.0 * k) * logits); }
  T log_tail(const T&, Side side) const { return log_prob(side == Side::lower ? 0.0 : 1.0); }
  T guess(double) const { return 0; }
  T draw(Generator& generator) const { return generator.uniform() < mean(); }
  T mean() const { return sigmoid(logits); }
  T variance() const { return sigmoid(logits) * sigmoid(-logits); }
  T entropy() const { return times(sigmoid(logits), softplus(-logits)) + times(sigmoid(-logits), softplus(logits)); }

  T divergence(const BernoulliFamily& other) const {
    const auto term = [&](double k) { return times(exp(log_prob(k)), log_prob(k) - other.log_prob(k)); };
    return term(0) + term(1);
  }

  // The factor scales the logistic noise whose sum with the logits decides the outcome.
  std::array<T, 1> widened(const T& factor, const T&) const { return {logits / factor}; }
};

}  // namespace
}  // namespace mixden::detail::formulas

MIXDEN_DEFINE_FAMILY(bernoulli, BernoulliFamily)

namespace mixden {

Bernoulli Bernoulli::from_logits(const Tensor& logits) {
  return Bernoulli(detail::make_bernoulli({"bernoulli", {{"logits", logits}}}));
}

Bernoulli Bernoulli::from_probs(const Tensor& probs) {
  detail::check_domain(probs, detail::domains::probability, "bernoulli: prob");
  return from_logits(log(probs) - log1p(-probs));
}

}  // namespace mixden
