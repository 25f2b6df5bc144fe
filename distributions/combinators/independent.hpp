#pragma once

#include "distributions/impl.hpp"

namespace mixden::detail {

/// A base whose last batch axes count as part of the event.
class IndependentImpl : public DistributionImpl {
 public:
  const Distribution& base() const { return base_; }
  /// One distribution for each entry of the batch axes that became part of the event.
  std::vector<Distribution> blocks() const;

  int part_axes(std::size_t) const override { return axes_; }
  Measure measure(int coordinate) const override { return inner().measure(coordinate % inner().event_size()); }
  Likelihood likelihood(const Observation& observation) const override;
  Tensor sample(const Shape& batch) const override { return inner().sample(join(batch, taken())); }
  Tensor mean() const override { return inner().mean(); }
  Tensor variance() const override { return inner().variance(); }
  Tensor covariance() const override;
  Tensor entropy() const override { return total(inner().entropy()); }
  Tensor divergence(const DistributionImpl& other) const override;
  Tensor log_tail(const Tensor& value, Tail tail) const override { return inner().log_tail(value, tail); }
  PackedLaw law() const override { return inner().law(); }
  Distribution marginal(int coordinate) const override;
  Distribution marginal_of(const std::vector<int>& coordinates) const override;
  Distribution conditional(const std::vector<int>& coordinates, const Tensor& values) const override;
  Tensor responsibilities(const Tensor& value) const override { return inner().responsibilities(value); }

  Tensor fuse_mixture(const Tensor& logits, const Tensor& value, int event_axes, const Tensor& plain) const override {
    return inner().fuse_mixture(logits, value, event_axes + axes_, plain);
  }

 protected:
  using DistributionImpl::DistributionImpl;
  void set_base(const Distribution& base, int axes);

 private:
  const DistributionImpl& inner() const { return base_.impl(); }
  Shape taken() const { return take_last(base_.batch_shape(), axes_); }
  /// Sums one number for each entry. Empty stays empty.
  Tensor total(const Tensor& each) const { return each.defined() ? sum_last(fill_last(each, taken()), axes_) : each; }

  Distribution base_;
  int axes_ = 0;
};

}  // namespace mixden::detail
