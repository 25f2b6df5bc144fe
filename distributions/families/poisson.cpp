#include "distributions/families/scalar_family.hpp"
#include "distributions/numerics/draws.hpp"

namespace mixden::detail::formulas {
namespace {

template <class T>
struct PoissonFamily {
  static constexpr Traits traits{"poisson", {0, inf}, Measure::masses};
  static constexpr std::array fields{Field{"rate", domains::non_negative}};
  T rate;

  std::pair<T, T> bounds() const { return {0.0, where(equal(rate, 0.0), 0.0, inf)}; }
  T log_prob(const T& k) const {
    return choose<T>(equal(k, 0.0), -rate, [&] { return log_poisson_term<T>(k, rate); });
  }

  T log_tail(const T& k, Side side) const {
    return log_gamma_tail(k + 1.0, rate, side == Side::lower ? Side::upper : Side::lower);
  }

  T guess(double z) const { return maximum(rate + z * sqrt(rate), 1.0); }
  T draw(Generator& generator) const { return draw_poisson(rate, generator); }
  T mean() const { return rate; }
  T variance() const { return rate; }
  T divergence(const PoissonFamily& other) const {
    return where(equal(rate, 0.0), other.rate, deviance<T>(rate, other.rate));
  }

  T excess(const T& x, Side side) const { return excess_by_bias(*this, *this, 1, x, side); }
};

}  // namespace
}  // namespace mixden::detail::formulas

MIXDEN_DEFINE_FAMILY(poisson, PoissonFamily)

mixden::Poisson::Poisson(const Tensor& rate) : Distribution(detail::make_poisson({"poisson", {{"rate", rate}}})) {}
