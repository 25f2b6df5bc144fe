#include "distributions/families/elliptical.hpp"

#include "distributions/families/gamma.hpp"
#include "distributions/numerics/formulas.hpp"
#include "distributions/numerics/matrices.hpp"
#include "distributions/registry.hpp"
#include "mixden/families.hpp"

namespace mixden::detail {

EllipticalImpl::EllipticalImpl(Spec spec, bool has_df)
    : DistributionImpl(std::move(spec)), loc_(take("loc", domains::finite, 1)) {
  expect_parts(0);
  if (has_df) df_ = take("df", domains::positive);
  event_shape_ = take_last(loc_.shape(), 1);
}

Likelihood EllipticalImpl::likelihood(const Observation& observation) const {
  if (observation.censored) refuse("a censored value");
  const bool complete = observation.is_complete();
  const Tensor observed = complete ? Tensor() : suit(observation.observed());
  const Tensor residual = complete ? suit(observation.low) - loc_ : where(observed, suit(observation.low) - loc_, 0.0);
  const Tensor half_size = complete ? Tensor(0.5 * event_size()) : 0.5 * sum(observed);
  const auto [squared, log_volume] = distance(residual, observed);
  const Tensor decay = df_.defined() ? (0.5 * df_ + half_size) * log1p(squared / df_) -
                                           formulas::log_gamma_ratio<Tensor>(0.5 * df_, half_size)
                                     : 0.5 * squared;
  // Solving would turn an infinite coordinate into NaN.
  return {
      where(equal(max(abs(residual)), INFINITY), -INFINITY, -decay - (log_volume + half_size * (2 * half_log_two_pi))),
      fixed_masses(observation)};
}

Tensor EllipticalImpl::sample(const Shape& batch) const {
  if (!df_.defined()) return loc_ + noise(batch);
  return loc_ +
         noise(batch) * expand_dims(exp(-0.5 * (sample_log_gamma(0.5 * df_, batch, dtype()) - log(0.5 * df_))), -1);
}

Tensor EllipticalImpl::inflation(int rank) const {
  return df_.defined() ? insert_axes(StudentT(df_, 0.0, 1.0).impl().variance(), rank) : Tensor(1.0);
}

Tensor EllipticalImpl::mean() const { return df_.defined() ? where(expand_dims(df_, -1) > 1.0, loc_, NAN) : loc_; }
Tensor EllipticalImpl::variance() const { return squared_scales() * inflation(1); }

// Where the variances are infinite, the mean of a product does not exist.
Tensor EllipticalImpl::covariance() const {
  const Tensor factor = inflation(2);
  return scatter() * where(identity(event_size()) + (factor < INFINITY), factor, NAN);
}

Tensor EllipticalImpl::entropy() const {
  const double half_size = 0.5 * event_size();
  const Tensor at_peak = log_prob(loc_);
  if (!df_.defined()) return half_size - at_peak;
  const Tensor half = 0.5 * df_;
  return (half + half_size) *
             (log1p(half_size / half) + formulas::digamma_rest(half + half_size) - formulas::digamma_rest(half)) -
         at_peak;
}

Distribution EllipticalImpl::marginal(int coordinate) const {
  const Tensor loc = select(loc_, coordinate);
  const Tensor scale = sqrt(select(squared_scales(), coordinate));
  return df_.defined() ? Distribution(StudentT(df_, loc, scale)) : Normal(loc, scale);
}

Distribution EllipticalImpl::with_factor(const Tensor& df, const Tensor& loc, const Tensor& factor) const {
  return df_.defined() ? Distribution(MultivariateStudentT(df, loc, factor)) : MultivariateNormalTriL(loc, factor);
}

Distribution EllipticalImpl::marginal_of(const std::vector<int>& coordinates) const {
  return with_factor(df_, gather(loc_, coordinates), cholesky(submatrix(scatter(), coordinates, coordinates)));
}

// With the given coordinates first, the factor's blocks are the regression and what it leaves.
Distribution EllipticalImpl::conditional(const std::vector<int>& coordinates, const Tensor& values) const {
  const std::vector<int> others = complement(coordinates, event_size());
  const std::vector<int> order = join(coordinates, others);
  const Tensor factor = cholesky(submatrix(scatter(), order, order));
  const int count = static_cast<int>(coordinates.size());
  const std::vector<int> first = iota(count);
  const std::vector<int> last = iota(event_size() - count, count);
  const Tensor z = solve_lower(submatrix(factor, first, first), values - gather(loc_, coordinates));
  const Tensor loc = gather(loc_, others) + times_vector(submatrix(factor, last, first), z);
  if (!df_.defined()) return with_factor({}, loc, submatrix(factor, last, last));
  const Tensor stretch = sqrt((df_ + sum(square(z))) / (df_ + count));
  return with_factor(df_ + count, loc, submatrix(factor, last, last) * insert_axes(stretch, 2));
}

Distribution EllipticalImpl::moved(const Tensor& shift, const Tensor& scale) const {
  Spec result = spec();
  for (auto& [name, tensor] : result.parameters) {
    tensor = cast(tensor, scale.dtype());
    if (name != "df") tensor = tensor * insert_axes(scale, parameter_rank(name) - 1);
    if (name == "loc") tensor = tensor + shift;
  }
  return make_distribution(std::move(result));
}

}  // namespace mixden::detail
