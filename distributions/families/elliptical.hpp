#pragma once

#include "distributions/impl.hpp"

namespace mixden::detail {

/// A multivariate normal or, with degrees of freedom, Student's t. A kind supplies the form of its scatter matrix.
class EllipticalImpl : public DistributionImpl {
 public:
  const Tensor& loc() const { return loc_; }
  /// Empty for a normal.
  const Tensor& df() const { return df_; }
  /// The scatter matrix, which for a normal is the covariance.
  virtual Tensor scatter() const = 0;

  Likelihood likelihood(const Observation& observation) const override;
  Tensor sample(const Shape& batch) const override;
  Tensor mean() const override;
  Tensor variance() const override;
  Tensor covariance() const override;
  Tensor entropy() const override;
  Distribution marginal(int coordinate) const override;
  Distribution marginal_of(const std::vector<int>& coordinates) const override;
  Distribution conditional(const std::vector<int>& coordinates, const Tensor& values) const override;
  Distribution moved(const Tensor& shift, const Tensor& scale) const override;

 protected:
  EllipticalImpl(Spec spec, bool has_df);

  struct Distance {
    /// The squared Mahalanobis distance.
    Tensor squared;
    /// Half the log-determinant of the scatter.
    Tensor log_volume;
  };

  /// The distance within the observed coordinates; the residual is 0 in the others. An empty `observed` means all.
  virtual Distance distance(const Tensor& residual, const Tensor& observed) const = 0;
  /// The diagonal of the scatter.
  virtual Tensor squared_scales() const = 0;
  /// A traced normal draw about 0 whose covariance is the scatter.
  virtual Tensor noise(const Shape& batch) const = 0;

 private:
  /// The variance over the scatter, with `rank` more axes.
  Tensor inflation(int rank) const;
  Distribution with_factor(const Tensor& df, const Tensor& loc, const Tensor& factor) const;

  Tensor loc_;
  Tensor df_;
};

/// The scatter is L·Lᵀ for the lower triangular "scale_tril".
class TriangularImpl final : public EllipticalImpl {
 public:
  explicit TriangularImpl(Spec spec, bool has_df);
  Tensor scatter() const override;
  Distribution widened(const Tensor& factor, const Tensor& floor) const override;

 private:
  Distance distance(const Tensor& residual, const Tensor& observed) const override;
  Tensor squared_scales() const override;
  Tensor noise(const Shape& batch) const override;

  Tensor factor_;
};

}  // namespace mixden::detail
