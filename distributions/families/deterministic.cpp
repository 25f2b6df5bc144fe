#include "distributions/numerics/formulas.hpp"
#include "distributions/registry.hpp"
#include "mixden/families.hpp"

namespace mixden::detail {
namespace {

template <class T>
T point_tail(const T& point, const T& x, Tail tail) {
  using formulas::where;
  const T reached = cuts_above(tail) ? point <= x : point < x;
  return is_upper(tail) ? where(reached, -formulas::inf, 0.0) : where(reached, 0.0, -formulas::inf);
}

class DeterministicLaw final : public Law {
 public:
  std::string name() const override { return "deterministic"; }
  int arity() const override { return 1; }
  Measure measure() const override { return Measure::masses; }
  bool is_whole(const double* p) const override { return *p == std::floor(*p); }
  bool accepts(const double* p) const override { return std::isfinite(*p); }
  Interval support(const double* p) const override { return {*p, *p}; }
  double log_prob(const double* p, double x, Part part) const override {
    return part == Part::mass && x == *p ? 0 : -INFINITY;
  }
  double log_tail(const double* p, double x, Tail tail) const override { return point_tail(*p, x, tail); }
  double guess(const double* p, Level) const override { return *p; }

  void add_atoms(const double* p, Interval window, std::vector<Atom>& atoms) const override {
    if (window.low <= *p && *p <= window.high) atoms.push_back({*p, 0});
  }
};

class DeterministicImpl final : public DistributionImpl {
 public:
  explicit DeterministicImpl(Spec spec) : DistributionImpl(std::move(spec)), value_(take("value", domains::finite)) {
    expect_parts(0);
  }

  Measure measure(int) const override { return Measure::masses; }

  Likelihood likelihood(const Observation& observation) const override {
    return scalar_likelihood(observation, {where(equal(suit(observation.low), value_), 0.0, -INFINITY), 1.0});
  }

  Tensor sample(const Shape& batch) const override { return broadcast_to(value_, batch); }
  Tensor mean() const override { return value_; }
  Tensor variance() const override { return 0.0; }
  Tensor entropy() const override { return 0.0; }
  Tensor log_tail(const Tensor& value, Tail tail) const override { return point_tail(value_, suit(value), tail); }
  Tensor quantile(const Tensor&) const override { return cast(value_, float64); }
  PackedLaw law() const override { return {std::make_shared<DeterministicLaw>(), stack({cast(value_, float64)})}; }

  Distribution moved(const Tensor& shift, const Tensor& scale) const override {
    return Deterministic(shift + scale * cast(value_, float64));
  }

  Distribution widened(const Tensor&, const Tensor&) const override { return Deterministic(value_); }

 private:
  Tensor value_;
};

}  // namespace

Distribution make_deterministic(Spec spec) { return make<DeterministicImpl>(std::move(spec)); }
LawPointer read_deterministic_law(Words&) { return std::make_shared<DeterministicLaw>(); }

}  // namespace mixden::detail

mixden::Deterministic::Deterministic(const Tensor& value)
    : Distribution(detail::make_deterministic({"deterministic", {{"value", value}}})) {}
