#include "distributions/queries/expectation.hpp"

#include <algorithm>
#include <numeric>

#include "core/fail.hpp"
#include "distributions/flat/flat_crps.hpp"
#include "distributions/flat/flat_law.hpp"
#include "distributions/numerics/quadrature.hpp"
#include "distributions/numerics/summation.hpp"

namespace mixden::detail {
namespace {

using Part = Law::Part;

constexpr double tolerated_error = 1e-5;

/// Integrates over `range`, whose ends may be infinite.
double integrate_over(const Integrand& function, Interval range, std::vector<double> knots, double negligible = 0) {
  // Quantiles of a very heavy tail lie where squares overflow; the tail's own rule takes over from there.
  std::erase_if(knots, [&](double x) { return !(x >= range.low && x <= range.high && std::abs(x) < 1e60); });
  for (const double end : {range.low, range.high}) {
    if (std::isfinite(end)) knots.push_back(end);
  }
  if (knots.empty()) fail<NumericError>("the distribution lies too far out for quadrature");
  std::ranges::sort(knots);
  Integral total = integrate(function, knots);
  const double span = knots.back() - knots.front();
  const double width = span > 0 ? span : 1 + std::abs(knots[0]);
  if (std::isinf(range.low)) total += integrate_tail(function, knots.front(), -width, total.magnitude);
  if (std::isinf(range.high)) total += integrate_tail(function, knots.back(), width, total.magnitude);
  if (std::isfinite(total.value) && total.error > std::max(tolerated_error * total.magnitude, negligible)) {
    fail<NumericError>("quadrature reached a relative error of only {:.1g}", total.error / total.magnitude);
  }
  return total.value;
}

double log_prob_at(const Law& law, const double* p, double x, Part part) {
  return law.log_prob(p, x, part == Part::density && law.period(p) > 0 ? Part::wrapped : part);
}

}  // namespace

double expectation(const Law& law, const double* p, const std::function<double(double, Part)>& function,
                   const std::vector<double>& kinks, double negligible) {
  double total = 0;
  double mass = 0;
  for (const Atom& atom : atoms_of(law, p)) {
    const double value = function(atom.value, Part::mass);
    total += std::isinf(value) ? value : std::exp(atom.log_mass) * value;
    mass += std::exp(atom.log_mass);
  }
  if (law.measure() == Measure::masses) return total;

  std::vector<double> knots = knots_of(law, p, Spacing::coarse);
  const auto density = [&](double x) {
    const double value = std::exp(law.log_prob(p, x, Part::density));
    return std::isinf(value) ? 0 : value;
  };
  // Mass that lies closer to a pole or an end than the next double cannot be integrated.
  const auto is_pole = [&](double x) { return law.log_prob(p, x, Part::density) == INFINITY; };
  if (const auto [low, high] = law.support(p);
      std::isfinite(low) || std::isfinite(high) || std::ranges::any_of(knots, is_pole)) {
    mass += integrate_over(density, law.support(p), knots);
    if (std::abs(mass - 1) > tolerated_error) fail<NumericError>("quadrature finds a total probability of {}", mass);
  }
  knots.insert(knots.end(), kinks.begin(), kinks.end());
  const auto weighted = [&](double x) {
    const double weight = density(x);
    return weight == 0 ? 0 : weight * function(x, Part::density);
  };
  return total + integrate_over(weighted, law.support(p), knots, negligible);
}

// Values are measured from the median, so that a distant centre costs no digits.
double mean_of(const Law& law, const double* p) {
  const double median = law.quantile(p, level_of(0.5));
  return median + law.average(p, [=](double x) { return x - median; });
}

double variance_of(const Law& law, const double* p) {
  const double mean = mean_of(law, p);
  return std::isfinite(mean) ? law.average(p, [=](double x) { return (x - mean) * (x - mean); }) : NAN;
}

double entropy_of(const Law& law, const double* p) {
  if (law.measure() != Measure::masses) {
    return -expectation(law, p, [&](double x, Part part) { return log_prob_at(law, p, x, part); });
  }
  double total = 0;
  for (const Atom& atom : atoms_of(law, p)) total -= std::exp(atom.log_mass) * atom.log_mass;
  return total;
}

double crps_of(const Law& law, const double* p, double value) {
  if (std::isinf(value)) return INFINITY;
  if (const std::optional<Components> mixture = flat_components(law, p)) {
    if (const double score = flat_crps(*mixture, value); !std::isnan(score)) return score;
  }
  const auto gap = [&](double x) { return std::exp(2 * law.log_tail(p, x, x < value ? Tail::at_most : Tail::above)); };
  if (law.is_whole(p)) {
    // Beyond these the cdf is 0 or 1, as far as its square can tell.
    const double low = law.quantile(p, level_of(1e-13));
    const double high = law.quantile(p, {-1e-13, std::log(1e-13)});
    const double turn = std::clamp(std::ceil(value), low, high);
    const auto square = [&](Tail tail) {
      return [&, tail](double k) { return std::exp(2 * law.log_tail(p, k, tail)); };
    };
    if (high - low < 1e15) {
      // The step before the turn lies partly on each side of a value that is not whole.
      const double straddle =
          value > low && value < high ? (turn - value) * (1 - 2 * std::exp(law.log_tail(p, value, Tail::at_most))) : 0;
      const double scale = 1e-12 * (law.quantile(p, level_of(0.75)) - law.quantile(p, level_of(0.25)) + 1e-3);
      return sum_monotone(square(Tail::at_most), low, turn, scale) +
             sum_monotone(square(Tail::above), turn, high, scale) + straddle +
             std::max({low - value, value - high, 0.0});
    }
  }
  std::vector<double> knots = knots_of(law, p, Spacing::coarse);
  for (const Atom& atom : atoms_of(law, p)) knots.push_back(atom.value);
  knots.push_back(value);
  if (law.measure() != Measure::masses) {
    const auto [low, high] = law.support(p);
    knots.insert(knots.end(), {low, high});
    return integrate_over(gap, {std::min(low, value), std::max(high, value)}, knots);
  }
  std::ranges::sort(knots);
  double total = 0;
  for (std::size_t i = 1; i < knots.size(); ++i) {
    total += (knots[i] - knots[i - 1]) * gap(std::midpoint(knots[i - 1], knots[i]));
  }
  return total;
}

double divergence_of(const Law& law, const double* p, const Law& other, const double* q) {
  const Interval own = law.support(p);
  const Interval covered = other.support(q);
  const bool is_angle = other.period(q) > 0;
  if (!is_angle && (own.low < covered.low || own.high > covered.high)) return INFINITY;
  const auto log_ratio = [&](double x, Part part) {
    const double theirs = log_prob_at(other, q, x, part);
    if (theirs == -INFINITY) return -theirs;
    // A pole of the other density is a single point, which carries no weight.
    return theirs == INFINITY ? 0 : (is_angle ? log_prob_at(law, p, x, part) : law.log_prob(p, x, part)) - theirs;
  };
  // Between laws that are the same or nearly so, the ratio is all rounding, and no relative error can be reached.
  return std::max(expectation(law, p, log_ratio, knots_of(other, q, Spacing::coarse), 1e-12), 0.0);
}

}  // namespace mixden::detail
