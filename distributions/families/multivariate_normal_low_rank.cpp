#include "distributions/families/elliptical.hpp"
#include "distributions/numerics/matrices.hpp"
#include "distributions/registry.hpp"
#include "mixden/families.hpp"

namespace mixden::detail {
namespace {

class LowRankImpl final : public EllipticalImpl {
 public:
  explicit LowRankImpl(Spec spec)
      : EllipticalImpl(std::move(spec), false),
        scale_(take("scale_diag", domains::positive, 1)),
        factor_(take("scale_factor", domains::finite, 2)),
        rank_(factor_.shape().back()) {
    if (scale_.shape().back() != event_size() || take_last(factor_.shape(), 2)[0] != event_size()) {
      fail<ShapeError>(
          "multivariate_normal_low_rank: loc has shape {0}, so scale_diag {1} must end in [{3}], and scale_factor {2} "
          "in [{3}, rank]",
          to_string(loc().shape()), to_string(scale_.shape()), to_string(factor_.shape()), event_size());
    }
  }

  Tensor scatter() const override {
    return diagonal_matrix(square(cast(scale_, float64))) + times_transpose(cast(factor_, float64));
  }

  Distribution marginal_of(const std::vector<int>& coordinates) const override {
    return MultivariateNormalLowRank(gather(loc(), coordinates), gather(scale_, coordinates),
                                     gather(factor_, coordinates, -2));
  }

  Distribution widened(const Tensor& factor, const Tensor& floor) const override {
    return MultivariateNormalLowRank(loc(), factor * scale_ + floor, factor * factor_);
  }

 private:
  // The distance is the least |r − W·u|² + |u|² over the factors u, in units of the diagonal, which takes time in
  // proportion to the number of coordinates. Where the diagonal is small, float32 would lose r − W·u.
  Distance distance(const Tensor& residual, const Tensor& observed) const override {
    const Tensor scale = cast(observed.defined() ? where(observed, scale_, 1.0) : scale_, float64);
    const Tensor r = cast(residual, float64) / scale;
    const Tensor weights = cast(factor_, float64) * expand_dims((observed.defined() ? observed : 1.0) / scale, -1);
    const Tensor transposed = move_axis(weights, -1, -2);
    const Tensor root = cholesky(identity(rank_) + times_transpose(transposed));
    const Tensor u = solve_transposed(root, solve_lower(root, times_vector(transposed, r)));
    return {suit(sum(square(r - times_vector(weights, u))) + sum(square(u))),
            suit(sum(log(scale)) + sum(log(diagonal_of(root))))};
  }

  Tensor squared_scales() const override { return square(scale_) + sum(square(factor_)); }

  Tensor noise(const Shape& batch) const override {
    return scale_ * random_normal(join(batch, event_shape_), dtype()) +
           times_vector(factor_, random_normal(join(batch, {rank_}), dtype()));
  }

  Tensor scale_;
  Tensor factor_;
  int rank_;
};

}  // namespace

Distribution make_multivariate_normal_low_rank(Spec spec) { return make<LowRankImpl>(std::move(spec)); }

}  // namespace mixden::detail

mixden::MultivariateNormalLowRank::MultivariateNormalLowRank(const Tensor& loc, const Tensor& scale_diag,
                                                             const Tensor& scale_factor)
    : Distribution(detail::make_multivariate_normal_low_rank(
          {"multivariate_normal_low_rank",
           {{"loc", loc}, {"scale_diag", scale_diag}, {"scale_factor", scale_factor}}})) {}
