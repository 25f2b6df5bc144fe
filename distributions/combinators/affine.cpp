#include "distributions/registry.hpp"
#include "mixden/combinators.hpp"

namespace mixden::detail {
namespace {

/// Parameters: shift, scale, then those of the base.
class AffineLaw final : public Law {
 public:
  explicit AffineLaw(LawPointer base) : base_(std::move(base)) {}

  std::string name() const override { return "affine " + base_->name(); }
  int arity() const override { return base_->arity() + 2; }
  bool has_atoms() const override { return base_->has_atoms(); }
  double cdf(const double* p, double x) const override { return base_->cdf(p + 2, (x - p[0]) / p[1]); }
  double survival(const double* p, double x) const override { return base_->survival(p + 2, (x - p[0]) / p[1]); }
  double quantile(const double* p, double probability) const override {
    return p[0] + p[1] * base_->quantile(p + 2, probability);
  }

 private:
  LawPointer base_;
};

class AffineImpl final : public DistributionImpl {
 public:
  explicit AffineImpl(Spec spec) : DistributionImpl(std::move(spec)), base_(part(0)) {
    compute_in_float64();
    batch_shape_ = base_.batch_shape();
    event_shape_ = base_.event_shape();
    shift_ = take_for_event("shift", domains::finite);
    scale_ = take_for_event("scale", domains::positive);
    if (batch_shape_ != base_.batch_shape()) {
      fail<ShapeError>("affine: shift and scale have the batch shape {}, which is larger than the base's {}",
                       to_string(batch_shape_), to_string(base_.batch_shape()));
    }
  }

  // A point mass keeps its probability wherever it is moved.
  Tensor log_prob(const Tensor& value) const override {
    std::vector<double> is_continuous(size_of(event_shape_));
    for (int i = 0; i < std::ssize(is_continuous); ++i) is_continuous[i] = base_.is_discrete(i) ? 0 : 1;
    const Tensor jacobian =
        sum_last(log(scale_) * Tensor::shared(event_shape_, is_continuous), static_cast<int>(event_shape_.size()));
    return cast(base_.log_prob(inverse(value)), float64) - jacobian;
  }

  Tensor sample(const Shape& batch) const override { return forward(base_.sample(batch)); }
  Tensor mean() const override { return forward(base_.mean()); }
  Tensor variance() const override { return square(scale_) * cast(base_.variance(), float64); }
  Tensor cdf(const Tensor& value) const override { return base_.cdf(inverse(value)); }
  bool is_discrete(int coordinate) const override { return base_.is_discrete(coordinate); }

  PackedLaw law() const override {
    const PackedLaw base = base_.law();
    return {std::make_shared<AffineLaw>(base.law), concatenate({stack({shift_, scale_}), base.parameters})};
  }

  Distribution marginal(int coordinate) const override {
    const auto pick = [&](const Tensor& x) {
      return select(reshape(x, join(drop_last(x.shape(), event_shape_.size()), {-1})), coordinate);
    };
    return Affine(spec().parts[0].marginal(coordinate), pick(shift_), pick(scale_));
  }

 private:
  Tensor take_for_event(const std::string& name, const Domain& domain) {
    const auto given = spec().parameters.find(name);
    const int rank = given == spec().parameters.end() ? 0 : std::min<int>(given->second.rank(), event_shape_.size());
    const Tensor tensor = cast(take(name, domain, rank), float64);
    return broadcast_to(tensor, join(drop_last(tensor.shape(), rank), event_shape_));
  }

  Tensor forward(const Tensor& x) const { return shift_ + scale_ * cast(x, float64); }
  Tensor inverse(const Tensor& y) const { return (suit(y) - shift_) / scale_; }

  const DistributionImpl& base_;
  Tensor shift_;
  Tensor scale_;
};

}  // namespace

Distribution make_affine(Spec spec) { return make<AffineImpl>(std::move(spec)); }
LawPointer read_affine_law(Words& words) { return std::make_shared<AffineLaw>(read_law(words)); }

}  // namespace mixden::detail

mixden::Affine::Affine(const Distribution& base, const Tensor& shift, const Tensor& scale)
    : Distribution(detail::make_affine({"affine", {{"shift", shift}, {"scale", scale}}, {base}})) {}
