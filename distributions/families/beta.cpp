#include "distributions/families/gamma.hpp"
#include "distributions/families/scalar_family.hpp"

namespace mixden::detail::formulas {
namespace {

template <class T>
struct BetaFamily {
  static constexpr Traits traits{"beta", {0, 1}};
  static constexpr std::array fields{Field{"alpha", domains::positive}, Field{"beta", domains::positive}};
  T alpha;
  T beta;

  T log_prob(const T& x) const {
    const auto at_end = [](const T& near, const T& far) {
      return where(equal(near, 1.0), log(far), where(near < 1.0, inf, -inf));
    };
    const T y = 1.0 - x;
    return choose<T>(
        equal(x * y, 0.0), [&] { return where(equal(x, 0.0), at_end(alpha, beta), at_end(beta, alpha)); },
        [&] { return log_binomial_term<T>(alpha, beta, x, y) - (log(1.0 / alpha + 1.0 / beta) + log(x * y)); });
  }

  T log_tail(const T& x, Side side) const {
    return side == Side::lower ? log_beta_tail(alpha, beta, x, 1.0 - x) : log_beta_tail(beta, alpha, 1.0 - x, x);
  }

  T guess(double z) const { return sigmoid(log(alpha / beta) + z * sqrt(1 / alpha + 1 / beta)); }

  T sample(const Shape& batch, DType dtype) const {
    return cast(sigmoid(sample_log_gamma(alpha, batch, dtype) - sample_log_gamma(beta, batch, dtype)), dtype);
  }

  T mean() const { return alpha / (alpha + beta); }
  T variance() const { return mean() * (beta / (alpha + beta)) / (alpha + beta + 1.0); }
  T entropy() const { return Dirichlet(stack({alpha, beta})).impl().entropy(); }

  T divergence(const BetaFamily& other) const {
    return Dirichlet(stack({alpha, beta})).impl().divergence(Dirichlet(stack({other.alpha, other.beta})).impl());
  }

  T excess(const T& x, Side side) const { return excess_by_bias(*this, {alpha + 1.0, beta}, 0, x, side); }

  // The mean m stays. The concentration is alpha + beta, and its unit √(m (1 − m)).
  std::array<T, 2> widened(const T& factor, const T& floor) const {
    const T total = alpha + beta;
    const T change = loosened<T>(total, factor, floor * total / sqrt(alpha * beta)) / total;
    return {alpha * change, beta * change};
  }
};

}  // namespace
}  // namespace mixden::detail::formulas

MIXDEN_DEFINE_FAMILY(beta, BetaFamily)

mixden::Beta::Beta(const Tensor& alpha, const Tensor& beta)
    : Distribution(detail::make_beta({"beta", {{"alpha", alpha}, {"beta", beta}}})) {}
