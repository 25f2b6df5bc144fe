#include "distributions/families/scalar_family.hpp"
#include "distributions/numerics/draws.hpp"

namespace mixden::detail::formulas {
namespace {

template <class T>
struct BinomialFamily {
  static constexpr Traits traits{"binomial", {0, inf}, Measure::masses};
  static constexpr std::array fields{Field{"trials", domains::count}, Field{"logits", domains::number}};
  T trials;
  T logits;

  std::pair<T, T> bounds() const {
    return {where(equal(logits, inf), trials, 0.0), where(equal(logits, -inf), 0.0, trials)};
  }

  T log_prob(const T& k) const {
    const T failures = trials - k;
    return choose<T>(
        equal(k * failures, 0.0), [&] { return 0.0 - times(k, softplus(-logits)) - times(failures, softplus(logits)); },
        [&] { return log_binomial_term<T>(k, failures, sigmoid(logits), sigmoid(-logits)); });
  }

  T log_tail(const T& k, Side side) const {
    return side == Side::lower ? log_beta_tail(trials - k, k + 1.0, sigmoid(-logits), sigmoid(logits))
                               : log_beta_tail(k + 1.0, trials - k, sigmoid(logits), sigmoid(-logits));
  }

  T guess(double z) const { return mean() + z * sqrt(variance()); }

  T draw(Generator& generator) const {
    const T rarer = draw_binomial(trials, sigmoid(-abs(logits)), generator);
    return logits < 0 ? rarer : trials - rarer;
  }

  T mean() const { return trials * sigmoid(logits); }
  T variance() const { return mean() * sigmoid(-logits); }
  T excess(const T& x, Side side) const {
    return excess_by_bias(*this, {maximum(trials - 1.0, 0.0), logits}, 1, x, side);
  }
};

}  // namespace
}  // namespace mixden::detail::formulas

MIXDEN_DEFINE_FAMILY(binomial, BinomialFamily)

namespace mixden {

Binomial Binomial::from_logits(const Tensor& trials, const Tensor& logits) {
  return Binomial(detail::make_binomial({"binomial", {{"trials", trials}, {"logits", logits}}}));
}

Binomial Binomial::from_probs(const Tensor& trials, const Tensor& probs) {
  detail::check_domain(probs, detail::domains::probability, "binomial: prob");
  return from_logits(trials, log(probs) - log1p(-probs));
}

}  // namespace mixden
