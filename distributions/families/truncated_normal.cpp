#include "distributions/families/scalar_family.hpp"

namespace mixden::detail::formulas {
namespace {

/// log(Φ(b) − Φ(a)). An interval to the right of 0 is mirrored, since the lower tail has all its digits.
template <class T>
T log_normal_between(const T& a, const T& b) {
  const T mirrors = -a < b;
  const T whole = log_normal_cdf(where(mirrors, -a, b));
  return whole + log1mexp<T>(minimum(log_normal_cdf(where(mirrors, -b, a)) - whole, 0.0));
}

template <class T>
struct TruncatedNormalFamily {
  // The support here is a placeholder: a finite one makes `whole_log_prob` consult `bounds`.
  static constexpr Traits traits{"truncated_normal", {0, 1}};
  static constexpr std::array fields{location_and_scale[0], location_and_scale[1],
                                     Field{"low", domains::number, Field::location},
                                     Field{"high", domains::number, Field::location}};
  T loc;
  T scale;
  T low;
  T high;

  std::pair<T, T> bounds() const { return {low, high}; }
  T clamped(const T& x) const { return minimum(maximum(x, low), high); }
  /// An infinite bound passes no gradient.
  T score(const T& bound) const { return where(equal(abs(bound), inf), bound, (bound - loc) / scale); }
  T log_mass() const { return log_normal_between<T>(score(low), score(high)); }

  T log_prob(const T& x) const {
    return -0.5 * square((x - loc) / scale) - (log(scale) + half_log_two_pi) - log_mass();
  }

  T log_tail(const T& x, Side side) const {
    const T z = (x - loc) / scale;
    const T part = side == Side::lower ? log_normal_between<T>(score(low), z) : log_normal_between<T>(z, score(high));
    return minimum(part - log_mass(), 0.0);
  }

  // For doubles only. The normal quantile of tensors does not reach as far into the tails, so tensors ask the law.
  double quantile(const Level& level) const
    requires std::same_as<T, double>
  {
    if (level.below == -inf || level.above == -inf) return level.below == -inf ? low : high;
    const double mass = log_mass();
    const Level whole{log_add(log_normal_cdf(score(low)), level.below + mass),
                      log_add(log_normal_cdf(-score(high)), level.above + mass)};
    return clamped(loc + scale * standard_normal_quantile(whole));
  }

  // Most of the normal usually lies inside, and then rejection is quicker than the quantile.
  // src/onnx/draws.cpp repeats these steps in plain operations.
  T draw(Generator& generator) const {
    for (int attempt = 0; attempt < 3; ++attempt) {
      if (const T x = loc + scale * generator.normal(); low <= x && x <= high) return x;
    }
    return quantile(level_of(generator.uniform()));
  }

  /// The density of the standardised value at a bound.
  T height(const T& bound) const { return exp(-0.5 * square(score(bound)) - half_log_two_pi - log_mass()); }
  T mean() const { return clamped(loc + scale * (height(low) - height(high))); }

  T variance() const {
    const T left = height(low);
    const T right = height(high);
    return square(scale) *
           maximum(1.0 + times(left, score(low)) - times(right, score(high)) - square(left - right), 0.0);
  }
};

}  // namespace
}  // namespace mixden::detail::formulas

namespace mixden::detail {

Distribution make_truncated_normal(Spec spec) {
  Distribution result = make<FamilyImpl<formulas::TruncatedNormalFamily>>(std::move(spec));
  check_derived(
      {result.parameter("low"), result.parameter("high")}, [](const auto& x) { return x[1] - x[0]; },
      domains::positive_or_infinite, "truncated_normal: high - low");
  return result;
}

LawPointer read_truncated_normal_law(Words&) { return std::make_shared<FamilyLaw<formulas::TruncatedNormalFamily>>(); }

}  // namespace mixden::detail

// Float32 would move the bounds, and lose the moments to cancellation.
mixden::TruncatedNormal::TruncatedNormal(const Tensor& loc, const Tensor& scale, const Tensor& low, const Tensor& high)
    : Distribution(detail::make_truncated_normal(
          {"truncated_normal",
           {{"loc", cast(loc, float64)}, {"scale", cast(scale, float64)}, {"low", low}, {"high", high}}})) {}
