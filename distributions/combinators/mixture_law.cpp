#include "distributions/combinators/mixture_law.hpp"

#include <boost/math/tools/toms748_solve.hpp>
#include <numeric>

#include "distributions/registry.hpp"

namespace mixden::detail {
namespace {

class MixtureLaw final : public Law {
 public:
  MixtureLaw(int count, LawPointer component)
      : count_(count), arity_(size_of({count, component->arity() + 1})), component_(std::move(component)) {}

  std::string name() const override { return fmt::format("mixture {} {}", count_, component_->name()); }
  int arity() const override { return arity_; }
  bool has_atoms() const override { return component_->has_atoms(); }
  double cdf(const double* p, double x) const override { return weigh(p, &Law::cdf, x); }
  double survival(const double* p, double x) const override { return weigh(p, &Law::survival, x); }

  // The quantile lies between the least and the greatest of the components' own.
  double quantile(const double* p, double probability) const override {
    double low = INFINITY;
    double high = -INFINITY;
    for (int k = 0; k < count_; ++k) {
      if (p[k] == 0) continue;
      const double own = component_->quantile(parameters_of(p, k), probability);
      low = std::min(low, own);
      high = std::max(high, own);
    }
    if (probability == 0 || probability == 1) return probability == 0 ? low : high;
    if (!std::isfinite(high - low)) return NAN;
    // The upper tail is solved on the survival function, where it has all its digits.
    const bool upper = probability > (has_atoms() ? 0.999 : 0.5);
    const auto excess = [&](double x) { return upper ? (1 - probability) - survival(p, x) : cdf(p, x) - probability; };
    const double at_low = excess(low);
    const double at_high = excess(high);
    if (!(at_low < 0) || !(at_high > 0 || has_atoms())) return at_low < 0 ? high : low;
    if (has_atoms()) {
      for (double middle = std::midpoint(low, high); low < middle && middle < high; middle = std::midpoint(low, high)) {
        (excess(middle) < 0 ? low : high) = middle;
      }
      return high;
    }
    std::uintmax_t most_steps = 300;
    const auto bracket = boost::math::tools::toms748_solve(excess, low, high, at_low, at_high,
                                                           boost::math::tools::eps_tolerance<double>(), most_steps);
    return std::midpoint(bracket.first, bracket.second);
  }

 private:
  const double* parameters_of(const double* p, int k) const { return p + count_ + k * component_->arity(); }

  double weigh(const double* p, double (Law::*function)(const double*, double) const, double x) const {
    double total = 0;
    for (int k = 0; k < count_; ++k) total += p[k] * (*component_.*function)(parameters_of(p, k), x);
    return total;
  }

  int count_;
  int arity_;
  LawPointer component_;
};

}  // namespace

LawPointer mixture_law(int components, LawPointer component) {
  return std::make_shared<MixtureLaw>(components, std::move(component));
}

LawPointer read_mixture_law(Words& words) {
  const int components = words.count();
  return mixture_law(components, read_law(words));
}

}  // namespace mixden::detail
