#pragma once

#include "mixden/distribution.hpp"

// Parameters broadcast against each other to give the batch shape. A concrete parameter outside its range is an
// ArgumentError that names it.
namespace mixden {

/// `scale` is the standard deviation.
class Normal final : public Distribution {
 public:
  Normal(const Tensor& loc, const Tensor& scale);
};

class Logistic final : public Distribution {
 public:
  Logistic(const Tensor& loc, const Tensor& scale);
};

class Laplace final : public Distribution {
 public:
  Laplace(const Tensor& loc, const Tensor& scale);
};

/// The distribution of maxima, with its long tail on the right.
class Gumbel final : public Distribution {
 public:
  Gumbel(const Tensor& loc, const Tensor& scale);
};

class StudentT final : public Distribution {
 public:
  StudentT(const Tensor& df, const Tensor& loc, const Tensor& scale);
};

/// A skewed family with tails of any weight: skewness + tailweight · asinh((Y − loc) / scale) is standard normal. So a
/// negative `skewness` gives a long tail on the right, and a smaller `tailweight` heavier tails.
class JohnsonSU final : public Distribution {
 public:
  JohnsonSU(const Tensor& skewness, const Tensor& tailweight, const Tensor& loc, const Tensor& scale);
};

/// A normal, given that low ≤ Y ≤ high. A bound may be infinite. It is `Truncated(Normal(…), …)` in closed form.
class TruncatedNormal final : public Distribution {
 public:
  TruncatedNormal(const Tensor& loc, const Tensor& scale, const Tensor& low, const Tensor& high);
};

class Uniform final : public Distribution {
 public:
  Uniform(const Tensor& low, const Tensor& high);
};

/// `loc` and `scale` are the mean and the standard deviation of log Y.
class LogNormal final : public Distribution {
 public:
  LogNormal(const Tensor& loc, const Tensor& scale);
};

/// The mean is concentration / rate.
class Gamma final : public Distribution {
 public:
  Gamma(const Tensor& concentration, const Tensor& rate);
};

class Exponential final : public Distribution {
 public:
  explicit Exponential(const Tensor& rate);
};

/// The survival function is exp(−(y / scale)^concentration).
class Weibull final : public Distribution {
 public:
  Weibull(const Tensor& concentration, const Tensor& scale);
};

/// The excess over a high threshold. The survival function is (1 + concentration · y / scale)^(−1 / concentration):
/// a power law if the concentration is positive, and an exponential if it is 0. A negative one gives an upper end.
class GeneralizedPareto final : public Distribution {
 public:
  GeneralizedPareto(const Tensor& scale, const Tensor& concentration);
};

/// A sum of a Poisson number of gammas, such as a year's claims: a mass at 0, and a density above. The variance is
/// dispersion · mean^power, and the power lies strictly between 1 and 2.
class Tweedie final : public Distribution {
 public:
  Tweedie(const Tensor& mean, const Tensor& dispersion, const Tensor& power);
};

class Beta final : public Distribution {
 public:
  Beta(const Tensor& alpha, const Tensor& beta);
};

/// An angle in radians. `log_prob` is periodic; draws, the cdf, quantiles and moments refer to loc − π to loc + π.
class VonMises final : public Distribution {
 public:
  VonMises(const Tensor& loc, const Tensor& concentration);
};

/// All the mass at one point.
class Deterministic final : public Distribution {
 public:
  explicit Deterministic(const Tensor& value);
};

class Poisson final : public Distribution {
 public:
  explicit Poisson(const Tensor& rate);
};

/// The variance is mean + mean² / dispersion.
class NegativeBinomial final : public Distribution {
 public:
  NegativeBinomial(const Tensor& mean, const Tensor& dispersion);
};

/// 1 with the given probability, else 0.
class Bernoulli final : public Distribution {
 public:
  static Bernoulli from_logits(const Tensor& logits);
  static Bernoulli from_probs(const Tensor& probs);

 private:
  explicit Bernoulli(const Distribution& distribution) : Distribution(distribution) {}
};

/// The number of successes in a whole number of trials.
class Binomial final : public Distribution {
 public:
  static Binomial from_logits(const Tensor& trials, const Tensor& logits);
  static Binomial from_probs(const Tensor& trials, const Tensor& probs);

 private:
  explicit Binomial(const Distribution& distribution) : Distribution(distribution) {}
};

/// A class from 0 to K − 1, for K logits or probabilities on the last axis. Probabilities must sum to 1.
class Categorical final : public Distribution {
 public:
  static Categorical from_logits(const Tensor& logits);
  static Categorical from_probs(const Tensor& probs);

 private:
  explicit Categorical(const Distribution& distribution) : Distribution(distribution) {}
};

/// A vector of shares that sum to 1, to within 1e-5.
class Dirichlet final : public Distribution {
 public:
  explicit Dirichlet(const Tensor& concentration);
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

/// The covariance is diag(scale_diag²) + W·Wᵀ, where W = `scale_factor` has a row for each coordinate.
class MultivariateNormalLowRank final : public Distribution {
 public:
  MultivariateNormalLowRank(const Tensor& loc, const Tensor& scale_diag, const Tensor& scale_factor);
};

/// The covariance is L·Lᵀ · df / (df − 2), with L as in MultivariateNormalTriL.
class MultivariateStudentT final : public Distribution {
 public:
  MultivariateStudentT(const Tensor& df, const Tensor& loc, const Tensor& scale_tril);
};

}  // namespace mixden
