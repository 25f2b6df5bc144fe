#pragma once

#include <functional>
#include <span>
#include <vector>

#include "mixden/distribution.hpp"

namespace mixden {

/// How a target may be standardised without leaving its family.
enum class TargetScaling { none, scale, shift_and_scale };

/// A recipe that turns unconstrained network outputs into a distribution.
///
///     md::DistributionLayer(md::heads::mixture(5, md::heads::normal()))
struct Head {
  /// The number of network outputs that the head takes.
  int width = 0;
  /// Makes the distribution. The outputs lie along the last axis; the other axes become the batch shape. So take output
  /// i with `select(outputs, i)`: within a mixture, `outputs[i]` is the outputs of component i.
  std::function<Distribution(const Tensor& outputs)> build{};
  /// Optional: the outputs to start training from, for a component that should lie at the quantile `position` of a
  /// standardised target. Components that start apart do not collapse into one. Without it, all outputs start at 0.
  std::function<std::vector<double>(double position)> start{};
  /// How a DistributionLayer may standardise the target, with a Scaling or at its first fit.
  TargetScaling scaling = TargetScaling::none;
  /// Optional: changes starting outputs so that the spread is multiplied by `factor`, which is below 1. A mixture uses
  /// this to start its components narrow: wide ones all explain the same rows, and the first to fit those rows leaves
  /// none for the others.
  std::function<void(std::span<double> outputs, double factor)> narrow{};
};

// A count, floor or typical value outside its range is an ArgumentError.
namespace heads {

/// Scales are softplus(output) plus this, so that a density cannot become infinite.
inline constexpr double default_scale_floor = 1e-6;

// On the whole line. Outputs: the location, the raw scale.
Head normal(double scale_floor = default_scale_floor);
Head logistic(double scale_floor = default_scale_floor);
Head laplace(double scale_floor = default_scale_floor);
Head gumbel(double scale_floor = default_scale_floor);
/// A third output gives the degrees of freedom. These stay above `least_df`, so by default the variance is finite.
Head student_t(double scale_floor = default_scale_floor, double least_df = 2);
/// Skewed. Outputs: the median, the raw scale about it, the raw skewness and the raw weight of the tails.
Head johnson_su(double scale_floor = default_scale_floor);
/// Any shape: a normal under a spline with `bins` bins. Outputs: the location, the raw scale, then those of the spline.
Head spline(int bins = 8, double scale_floor = default_scale_floor);

// On positive numbers of about 1.
/// Outputs: those of a normal, for the logarithm.
Head log_normal(double scale_floor = default_scale_floor);
/// Outputs: the logarithms of the mean and the concentration.
Head gamma();
/// Output: the logarithm of the mean.
Head exponential();
/// Outputs: the logarithms of the scale and the concentration.
Head weibull();
/// Outputs: the logarithm of the scale, and the logit of twice the concentration, so that the variance is finite.
Head generalized_pareto();
/// Outputs: the logarithms of the mean and the dispersion, and the logit of the power's place from 1.05 to 1.95.
Head tweedie();

/// Outputs: the logarithms of alpha and beta.
Head beta();
/// Outputs: the location, which is wrapped to between −π and π, and the logarithm of the concentration.
Head von_mises();

// Counts cannot be standardised, so heads for counts take a typical count. The first output is log(mean / typical).
Head poisson(double typical = 1);
/// The second output is the logarithm of the dispersion.
Head negative_binomial(double typical = 1);

// Outputs: the logits.
Head bernoulli();
/// `trials` is a number, or an input of the model.
Head binomial(const Tensor& trials);
Head categorical(int classes);

/// Outputs: the logarithms of the concentrations.
Head dirichlet(int dimensions);
/// A full covariance. Outputs: the locations, the lower factor's raw diagonal, the rest of it row by row.
Head multivariate_normal(int dimensions, double scale_floor = default_scale_floor);
/// Outputs: those of `multivariate_normal`, then that of the degrees of freedom.
Head multivariate_student_t(int dimensions, double scale_floor = default_scale_floor, double least_df = 2);
/// Outputs: the locations, the raw diagonal scales, the factor row by row.
Head low_rank_normal(int dimensions, int rank, double scale_floor = default_scale_floor);

/// A vector of independent values. Outputs: those of each copy in turn.
Head independent(int copies, const Head& each);
Head blockwise(const std::vector<Head>& blocks);
/// Outputs: the logits, then those of each component in turn.
Head mixture(int components, const Head& component);
Head mixture(const std::vector<Head>& components);
/// Outputs: the logit of an extra 0, then those of the base.
Head zero_inflated(const Head& base);
Head hurdle(const Head& base);

}  // namespace heads
}  // namespace mixden
