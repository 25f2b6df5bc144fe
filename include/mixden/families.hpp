#pragma once

#include "mixden/distribution.hpp"

// Parameters broadcast against each other to give the batch shape. A concrete parameter outside its range is an
// ArgumentError that names it.
namespace mixden {

class Normal final : public Distribution {
 public:
  /// `scale` is the standard deviation.
  Normal(const Tensor& loc, const Tensor& scale);
};

/// Over 0 to K − 1, for K numbers on the last axis. The call site says which kind of number they are.
class Categorical final : public Distribution {
 public:
  static Categorical from_logits(const Tensor& logits);
  /// The probabilities must sum to 1.
  static Categorical from_probs(const Tensor& probs);

 private:
  explicit Categorical(const Distribution& distribution) : Distribution(distribution) {}
};

/// Independent normal coordinates along the last axis.
class MultivariateNormalDiag final : public Distribution {
 public:
  MultivariateNormalDiag(const Tensor& loc, const Tensor& scale_diag);
};

/// The covariance is L·Lᵀ, where L = `scale_tril` is lower triangular with a positive diagonal.
class MultivariateNormalTriL final : public Distribution {
 public:
  MultivariateNormalTriL(const Tensor& loc, const Tensor& scale_tril);
};

}  // namespace mixden
