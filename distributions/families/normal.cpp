#include "distributions/families/normal.hpp"

#include <boost/math/special_functions/erf.hpp>
#include <numbers>

#include "distributions/families/normal_mixture_kernel.hpp"
#include "distributions/registry.hpp"
#include "graph/node.hpp"
#include "mixden/families.hpp"

namespace mixden::detail {
namespace {

constexpr double sqrt_half = std::numbers::sqrt2 / 2;

/// Parameters: loc, scale.
class NormalLaw final : public Law {
 public:
  std::string name() const override { return "normal"; }
  int arity() const override { return 2; }
  bool has_atoms() const override { return false; }
  double cdf(const double* p, double x) const override { return 0.5 * std::erfc((p[0] - x) / p[1] * sqrt_half); }
  double survival(const double* p, double x) const override { return 0.5 * std::erfc((x - p[0]) / p[1] * sqrt_half); }
  double quantile(const double* p, double probability) const override {
    return p[0] + p[1] * standard_normal_quantile(probability);
  }
};

class NormalImpl final : public DistributionImpl {
 public:
  explicit NormalImpl(Spec spec)
      : DistributionImpl(std::move(spec)),
        loc_(take("loc", domains::finite)),
        scale_(take("scale", domains::positive)) {}

  Tensor log_prob(const Tensor& value) const override {
    return -0.5 * square((suit(value) - loc_) / scale_) - (log(scale_) + half_log_two_pi);
  }
  Tensor sample(const Shape& batch) const override { return loc_ + scale_ * random_normal(batch, dtype()); }
  Tensor mean() const override { return loc_; }
  Tensor variance() const override { return square(scale_); }
  Tensor cdf(const Tensor& value) const override { return 0.5 * erfc((loc_ - suit(value)) / scale_ * sqrt_half); }
  PackedLaw law() const override {
    return {std::make_shared<NormalLaw>(), stack({cast(loc_, float64), cast(scale_, float64)})};
  }

  Tensor fuse_mixture(const Tensor& logits, const Tensor& value, int event_axes, const Tensor& plain) const override {
    const Shape event = take_last(batch_shape_, event_axes);
    const Shape leading = drop_last(batch_shape_, event_axes + 1);
    const auto flat = [&](const Tensor& x) { return reshape(broadcast_to(x, batch_shape_), join(leading, {-1})); };
    const Tensor coordinates = reshape(suit(value), join(drop_last(value.shape(), event_axes), {-1}));
    return make_apply(normal_mixture_kernel(size_of(event)),
                      concatenate({logits, flat(loc_), flat(scale_), coordinates}), plain);
  }

 private:
  Tensor loc_;
  Tensor scale_;
};

}  // namespace

double standard_normal_quantile(double probability) {
  if (probability <= 0 || probability >= 1) return probability <= 0 ? -INFINITY : INFINITY;
  using boost::math::policies::promote_double;
  return -std::numbers::sqrt2 *
         boost::math::erfc_inv(2 * probability, boost::math::policies::make_policy(promote_double<false>()));
}

Distribution make_normal(Spec spec) { return make<NormalImpl>(std::move(spec)); }
LawPointer read_normal_law(Words&) { return std::make_shared<NormalLaw>(); }

}  // namespace mixden::detail

mixden::Normal::Normal(const Tensor& loc, const Tensor& scale)
    : Distribution(detail::make_normal({"normal", {{"loc", loc}, {"scale", scale}}})) {}
