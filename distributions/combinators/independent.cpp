#include "distributions/registry.hpp"
#include "distributions/structure.hpp"
#include "mixden/combinators.hpp"

namespace mixden::detail {
namespace {

class IndependentImpl final : public DistributionImpl {
 public:
  explicit IndependentImpl(Spec spec) : DistributionImpl(std::move(spec)), base_(part(0)), axes_(option("axes")) {
    if (axes_ < 0 || axes_ > std::ssize(base_.batch_shape())) {
      fail<ShapeError>("independent: cannot take {} axes from the batch shape {}", axes_,
                       to_string(base_.batch_shape()));
    }
    batch_shape_ = drop_last(base_.batch_shape(), axes_);
    event_shape_ = join(take_last(base_.batch_shape(), axes_), base_.event_shape());
  }

  int part_axes(std::size_t) const override { return axes_; }
  Tensor log_prob(const Tensor& value) const override { return sum_last(base_.log_prob(value), axes_); }
  Tensor sample(const Shape& batch) const override {
    return base_.sample(join(batch, take_last(base_.batch_shape(), axes_)));
  }
  Tensor mean() const override { return base_.mean(); }
  Tensor variance() const override { return base_.variance(); }
  bool is_discrete(int coordinate) const override {
    return base_.is_discrete(coordinate % size_of(base_.event_shape()));
  }
  Tensor cdf(const Tensor& value) const override { return base_.cdf(value); }
  PackedLaw law() const override { return base_.law(); }

  Distribution marginal(int coordinate) const override {
    const int size = size_of(base_.event_shape());
    return select_batch(spec().parts[0], axes_, coordinate / size).marginal(coordinate % size);
  }

  Tensor fuse_mixture(const Tensor& logits, const Tensor& value, int event_axes, const Tensor& plain) const override {
    return base_.fuse_mixture(logits, value, event_axes + axes_, plain);
  }

 private:
  const DistributionImpl& base_;
  int axes_;
};

}  // namespace

Distribution make_independent(Spec spec) { return make<IndependentImpl>(std::move(spec)); }

}  // namespace mixden::detail

mixden::Independent::Independent(const Distribution& base, int axes)
    : Distribution(detail::make_independent({.kind = "independent", .parts = {base}, .options = {{"axes", axes}}})) {}
