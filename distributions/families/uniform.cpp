#include "distributions/families/scalar_family.hpp"

namespace mixden::detail::formulas {
namespace {

template <class T>
struct UniformFamily {
  static constexpr Traits traits{"uniform", {0, 1}};
  static constexpr std::array fields{Field{"low", domains::finite, Field::location},
                                     Field{"high", domains::finite, Field::location}};
  T low;
  T high;

  std::pair<T, T> bounds() const { return {low, high}; }
  T log_prob(const T& x) const { return where(equal(x, x), -log(high - low), x); }
  T log_tail(const T& x, Side side) const { return log((side == Side::lower ? x - low : high - x) / (high - low)); }

  T quantile(const LevelOf<T>& level) const {
    return where(level.below < level.above, low + (high - low) * exp(level.below),
                 high - (high - low) * exp(level.above));
  }

  T mean() const { return 0.5 * low + 0.5 * high; }
  T variance() const { return square(high - low) / 12.0; }
  T entropy() const { return log(high - low); }
  T mean_difference() const { return (high - low) / 3.0; }

  T excess(const T& x, Side side) const {
    const T reach = maximum(side == Side::lower ? x - low : high - x, 0.0);
    const T inside = minimum(reach, high - low);
    return (reach - inside) + 0.5 * square(inside) / (high - low);
  }
};

}  // namespace
}  // namespace mixden::detail::formulas

namespace mixden::detail {

Distribution make_uniform(Spec spec) {
  Distribution result = make<FamilyImpl<formulas::UniformFamily>>(std::move(spec));
  check_derived(
      {result.parameter("low"), result.parameter("high")}, [](const auto& x) { return x[1] - x[0]; }, domains::positive,
      "uniform: high - low");
  return result;
}

LawPointer read_uniform_law(Words&) { return std::make_shared<FamilyLaw<formulas::UniformFamily>>(); }

}  // namespace mixden::detail

mixden::Uniform::Uniform(const Tensor& low, const Tensor& high)
    : Distribution(detail::make_uniform({"uniform", {{"low", low}, {"high", high}}})) {}
