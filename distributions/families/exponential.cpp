#include "distributions/families/scalar_family.hpp"

namespace mixden::detail::formulas {
namespace {

template <class T>
struct ExponentialFamily {
  static constexpr Traits traits{"exponential", {0, inf}};
  static constexpr std::array fields{Field{"rate", domains::positive, Field::rate}};
  T rate;

  T log_prob(const T& x) const { return log(rate) - rate * x; }
  T log_tail(const T& x, Side side) const { return side == Side::upper ? -rate * x : log1mexp<T>(-rate * x); }
  T quantile(const LevelOf<T>& level) const { return (0.0 - level.above) / rate; }
  T mean() const { return 1.0 / rate; }
  T variance() const { return square(mean()); }
  T entropy() const { return 1.0 - log(rate); }
  T divergence(const ExponentialFamily& other) const { return deviance<T>(1.0, other.rate / rate); }
  T mean_difference() const { return mean(); }

  T excess(const T& x, Side side) const {
    const T t = rate * maximum(x, 0.0);
    return side == Side::upper ? exp(-t) / rate - minimum(x, 0.0)
                               : where(t < 1.0, -log1pmx(expm1(-t)), t + expm1(-t)) / rate;
  }
};

}  // namespace
}  // namespace mixden::detail::formulas

MIXDEN_DEFINE_FAMILY(exponential, ExponentialFamily)

mixden::Exponential::Exponential(const Tensor& rate)
    : Distribution(detail::make_exponential({"exponential", {{"rate", rate}}})) {}
