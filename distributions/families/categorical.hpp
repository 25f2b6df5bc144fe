#pragma once

#include "distributions/impl.hpp"

namespace mixden::detail {

class CategoricalImpl final : public DistributionImpl {
 public:
  explicit CategoricalImpl(Spec spec);

  int classes() const { return logits_.shape().back(); }
  /// Not normalised.
  const Tensor& logits() const { return logits_; }
  Tensor probs(DType dtype) const;
  /// A traced draw as 1 at the class drawn and 0 at the others.
  Tensor sample_one_hot(const Shape& batch) const;

  Likelihood likelihood(const Observation& observation) const override;
  Tensor sample(const Shape& batch) const override;
  Tensor mean() const override;
  Tensor variance() const override;
  Tensor entropy() const override;
  Tensor divergence(const DistributionImpl& other) const override;
  Measure measure(int) const override { return Measure::masses; }
  Tensor log_tail(const Tensor& value, Tail tail) const override;
  PackedLaw law() const override;
  Distribution widened(const Tensor& factor, const Tensor& floor) const override;

 private:
  Tensor logits_;
  /// Empty if the logits were given.
  Tensor probs_;
};

}  // namespace mixden::detail
