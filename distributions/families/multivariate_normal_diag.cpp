#include "distributions/registry.hpp"
#include "mixden/families.hpp"

namespace mixden::detail {
namespace {

class DiagonalNormalImpl final : public DistributionImpl {
 public:
  explicit DiagonalNormalImpl(Spec spec)
      : DistributionImpl(std::move(spec)),
        loc_(take("loc", domains::finite, 1)),
        scale_(take("scale_diag", domains::positive, 1)) {
    event_shape_ = take_last(broadcast_shapes(loc_.shape(), scale_.shape(), "multivariate_normal_diag"), 1);
  }

  Tensor log_prob(const Tensor& value) const override { return sum(coordinates().impl().log_prob(value)); }
  Tensor sample(const Shape& batch) const override { return coordinates().impl().sample(join(batch, event_shape_)); }
  Tensor mean() const override { return loc_; }
  Tensor variance() const override { return square(scale_); }

  Distribution marginal(int coordinate) const override {
    const auto pick = [&](const Tensor& x) { return select(x, x.shape().back() == 1 ? 0 : coordinate); };
    return Normal(pick(loc_), pick(scale_));
  }

  Tensor fuse_mixture(const Tensor& logits, const Tensor& value, int event_axes, const Tensor& plain) const override {
    return coordinates().impl().fuse_mixture(logits, value, event_axes + 1, plain);
  }

 private:
  Normal coordinates() const { return {loc_, scale_}; }

  Tensor loc_;
  Tensor scale_;
};

}  // namespace

Distribution make_multivariate_normal_diag(Spec spec) { return make<DiagonalNormalImpl>(std::move(spec)); }

}  // namespace mixden::detail

mixden::MultivariateNormalDiag::MultivariateNormalDiag(const Tensor& loc, const Tensor& scale_diag)
    : Distribution(detail::make_multivariate_normal_diag(
          {"multivariate_normal_diag", {{"loc", loc}, {"scale_diag", scale_diag}}})) {}
