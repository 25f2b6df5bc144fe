#include "distributions/families/gamma.hpp"
#include "distributions/numerics/formulas.hpp"
#include "distributions/numerics/matrices.hpp"
#include "distributions/registry.hpp"
#include "mixden/families.hpp"

namespace mixden::detail {
namespace {

class DirichletImpl final : public DistributionImpl {
 public:
  explicit DirichletImpl(Spec spec)
      : DistributionImpl(std::move(spec)), concentration_(take("concentration", domains::positive, 1)) {
    expect_parts(0);
    event_shape_ = take_last(concentration_.shape(), 1);
    require(event_size() > 1, "dirichlet: the length of concentration", event_size(), "at least 2");
  }

  // Independent gammas, given that their sum is 1. Missing shares merge into one, which the others determine.
  Likelihood likelihood(const Observation& observation) const override {
    if (observation.censored) refuse("a censored value");
    constexpr double slack = 1e-5;
    const auto density = formulas::log_gamma_density<Tensor>;
    const Tensor observed = suit(observation.observed());
    const Tensor x = where(observed, suit(observation.low), 0.0);
    const Tensor total = sum(concentration_);
    const Tensor rest = 1.0 - sum(x);
    Tensor result =
        sum(where(observed, density(concentration_, expand_dims(total, -1), x), 0.0)) - density(total, total, 1.0);
    Tensor off_simplex = abs(rest) > slack;
    if (!observation.is_complete()) {
      const Tensor missing = sum(where(observed, 0.0, concentration_));
      result = result + where(missing, density(missing, total, maximum(rest, 0.0)), 0.0);
      off_simplex = where(missing, rest < -slack, off_simplex);
    }
    return {where(off_simplex + sum(x < 0.0), -INFINITY, result), fixed_masses(observation)};
  }

  Tensor sample(const Shape& batch) const override {
    return cast(softmax(sample_log_gamma(concentration_, join(batch, event_shape_), dtype())), dtype());
  }

  Tensor mean() const override { return concentration_ / expand_dims(sum(concentration_), -1); }
  Tensor variance() const override { return mean() * (1.0 - mean()) / insert_axes(sum(concentration_) + 1.0, 1); }

  Tensor covariance() const override {
    return (diagonal_matrix(mean()) - outer(mean(), mean())) / insert_axes(sum(concentration_) + 1.0, 2);
  }

  // With the leading terms of lgamma and digamma cancelled by hand.
  Tensor entropy() const override {
    const auto term = [](const Tensor& a, double size) {
      return formulas::stirling(a) + half_log_two_pi + (size - 0.5) * log(a) - (a - size) * formulas::digamma_rest(a);
    };
    return sum(term(concentration_, 1)) - term(sum(concentration_), event_size());
  }

  Tensor divergence(const DistributionImpl& other) const override {
    const auto* alike = dynamic_cast<const DirichletImpl*>(&other);
    if (!alike) return {};
    const auto term = [](const Tensor& a, const Tensor& b) { return lgamma(b) - lgamma(a) + (a - b) * digamma(a); };
    return sum(term(concentration_, alike->concentration_)) - term(sum(concentration_), sum(alike->concentration_));
  }

  Distribution marginal(int coordinate) const override {
    return Beta(select(concentration_, coordinate),
                sum(gather(concentration_, complement({coordinate}, event_size()))));
  }

  Distribution widened(const Tensor& factor, const Tensor&) const override {
    return Dirichlet(concentration_ / square(factor));
  }

 private:
  Tensor concentration_;
};

}  // namespace

Distribution make_dirichlet(Spec spec) { return make<DirichletImpl>(std::move(spec)); }

}  // namespace mixden::detail

mixden::Dirichlet::Dirichlet(const Tensor& concentration)
    : Distribution(detail::make_dirichlet({"dirichlet", {{"concentration", concentration}}})) {}
