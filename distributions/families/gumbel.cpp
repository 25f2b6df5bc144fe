#include "distributions/families/scalar_family.hpp"

namespace mixden::detail::formulas {
namespace {

template <class T>
struct GumbelFamily {
  static constexpr Traits traits{"gumbel"};
  static constexpr auto fields = location_and_scale;
  T loc;
  T scale;

  T log_prob(const T& x) const {
    const T t = (loc - x) / scale;
    return where(equal(t, inf), -inf, t - exp(t) - log(scale));
  }

  T log_tail(const T& x, Side side) const {
    const T t = (loc - x) / scale;
    return side == Side::lower ? -exp(t) : log1mexp_of_log<T>(t);
  }

  T quantile(const LevelOf<T>& level) const { return loc - scale * log(-level.below); }
  T mean() const { return loc + std::numbers::egamma * scale; }
  T variance() const { return square(scale) * (pi * pi / 6); }
  T entropy() const { return log(scale) + (1 + std::numbers::egamma); }
};

}  // namespace
}  // namespace mixden::detail::formulas

MIXDEN_DEFINE_FAMILY(gumbel, GumbelFamily)

mixden::Gumbel::Gumbel(const Tensor& loc, const Tensor& scale)
    : Distribution(detail::make_gumbel({"gumbel", {{"loc", loc}, {"scale", scale}}})) {}
