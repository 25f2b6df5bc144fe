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

  Tensor log_prob(const Tensor& value) const override;
  Tensor sample(const Shape& batch) const override;
  Tensor mean() const override;
  Tensor variance() const override;
  bool is_discrete(int) const override { return true; }
  Tensor cdf(const Tensor& value) const override;
  PackedLaw law() const override;

 private:
  Tensor logits_;
  /// Empty if the logits were given.
  Tensor probs_;
};

}  // namespace mixden::detail
