#pragma once

#include <concepts>
#include <cstddef>
#include <initializer_list>
#include <iosfwd>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "mixden/random.hpp"
#include "mixden/tensor.hpp"

namespace mixden {

namespace detail {
class DistributionImpl;
}

/// The answer to a query that may need Monte Carlo.
struct Estimate : Tensor {
  /// Empty unless the answer is a Monte Carlo estimate.
  Tensor standard_error{};

  bool is_monte_carlo() const { return standard_error.defined(); }
};

/// Local maxima of a distribution, the highest first. Places that no mode fills hold NaN, with a `log_prob` of −∞.
struct Modes {
  /// Of shape batch + [count] + event.
  Tensor locations;
  /// Of shape batch + [count].
  Tensor log_prob;
};

/// The closed interval from `low` to `high`.
struct Interval {
  double low;
  double high;

  bool operator==(const Interval&) const = default;
};

/// A closed interval for each row and coordinate.
struct Bounds {
  Tensor low;
  Tensor high;
};

/// A tail of a distribution.
enum class Side { lower, upper };

/// The settings of `Distribution::tempered`. Values below 1 keep draws closer to the likeliest values.
struct Temperature {
  /// Divides the logits of mixtures and categorical distributions, but not of Bernoulli or binomial ones.
  double weights = 1;
  /// Multiplies each component's variance: exactly for a family with a location and a scale, and roughly for others.
  double spread = 1;
};

/// A probability distribution for each row, or one that all rows share. It is immutable, and copies are cheap.
///
/// Within a row there are `batch_shape()` independent distributions, each over values of `event_shape()`. Queries
/// give concrete tensors if the parameters and arguments are concrete, and traced ones otherwise.
/// docs/distributions.md says which answers are exact, which numerical, and which Monte Carlo estimates.
///
/// A query throws ShapeError for an argument of the wrong shape; ArgumentError for NaN, for a probability outside 0 to
/// 1, or if this kind has no such answer; and NumericError if the answer would be NaN.
///
///     md::Normal(0.0, 2.0).cdf(1.5).item();
///     model.predict(x).quantile(0.95).values();
class Distribution {
 public:
  /// What a query asks about: a tensor, a number or a braced list; or a table, with one value in each row.
  class Value {
   public:
    Value(const Tensor& tensor) : tensor_(tensor) {}
    Value(double number) : tensor_(number) {}
    Value(std::initializer_list<double> numbers) : tensor_(numbers) {}
    template <std::convertible_to<Rows> T>
      requires(!std::derived_from<std::remove_cvref_t<T>, Tensor>)
    Value(T&& table) : table_(std::forward<T>(table)) {}

   private:
    friend class Distribution;
    Tensor tensor_;
    std::optional<Rows> table_;
  };

  /// An empty handle, which only serves to be assigned to.
  Distribution() = default;

  bool defined() const { return impl_ != nullptr; }
  /// The name of the family or combinator, such as "normal" or "mixture_same_family".
  const std::string& kind() const;
  const Shape& batch_shape() const;
  const Shape& event_shape() const;
  DType dtype() const;
  /// The number of rows of a concrete distribution; 1 if it is shared.
  std::size_t rows() const;

  /// A parameter by its name in docs/format.md, such as "loc". For any other, an ArgumentError lists the names.
  Tensor parameter(const std::string& name) const;
  /// The distributions that this one holds, as docs/format.md lists them. A mixture's first part is its weights.
  const std::vector<Distribution>& parts() const;

  /// The logarithm of the density or mass; −∞ outside the support. The shape of `value` ends in the event shape,
  /// and the rest broadcasts against the batch shape. At a point with both a mass and a density, the mass alone counts.
  Tensor log_prob(const Value& value) const;
  /// As `log_prob`, but a coordinate that is NaN is missing, and is marginalised out.
  Tensor log_prob_observed(const Value& value) const;
  /// For censored values. A coordinate whose bounds are equal was observed, and counts as in `log_prob`; any other
  /// counts with the probability that low ≤ Y ≤ high. Bounds may be infinite.
  Tensor log_prob_between(const Value& low, const Value& high) const;

  /// P(Y ≤ value), P(Y > value) and their logarithms, for a scalar event. Each is accurate far into both tails.
  Tensor cdf(const Value& value) const;
  Tensor survival(const Value& value) const;
  Tensor log_cdf(const Value& value) const;
  Tensor log_survival(const Value& value) const;

  /// The least value whose cdf reaches `probability`, in float64; for a vector, that of each coordinate.
  Tensor quantile(const Tensor& probability) const;
  /// The central interval that holds the probability `level`, from the quantiles.
  Bounds interval(double level) const;
  /// The mean of the quantiles above (or below) the level `probability`; for a vector, that of each coordinate.
  Tensor expected_shortfall(const Tensor& probability, Side side = Side::upper) const;
  /// The continuous ranked probability score, ∫ (cdf(x) − [x ≥ value])² dx; for a vector, that of each coordinate.
  /// It has a gradient where it has a closed form, as for normals and their mixtures.
  Tensor crps(const Value& value) const;

  /// The mean, variance and standard deviation have the shape batch + event. A moment that does not exist is a
  /// NumericError; an infinite one is ∞. Only a concrete distribution can fall back on Monte Carlo.
  Estimate mean() const;
  Estimate variance() const;
  Estimate stddev() const;
  /// Of shape batch + [n, n], for the n coordinates of the flattened event.
  Estimate covariance() const;
  /// The mean of −log_prob.
  Estimate entropy() const;

  /// The highest `count` local maxima of a concrete distribution. Point masses rank above peaks of a density.
  Modes modes(int count = 1) const;
  /// The smallest set that holds the probability `level`, as intervals from left to right, for a concrete distribution
  /// of scalars. There is one list for each row and, within it, each entry of the batch.
  std::vector<std::vector<Interval>> highest_density_region(double level) const;
  /// For a mixture, the probability that each component produced the value, along a last axis.
  Tensor responsibilities(const Value& value) const;

  /// The scalar distribution of one coordinate of the flattened event.
  Distribution marginal(int coordinate) const;
  /// The distribution of a vector of some coordinates, which are listed in ascending order.
  Distribution marginal_of(const std::vector<int>& coordinates) const;
  /// The distribution of the remaining coordinates, as a vector, given that `coordinates`, which ascend, have the
  /// values on the last axis of `values`.
  Distribution conditional(const std::vector<int>& coordinates, const Tensor& values) const;

  /// Draws from a concrete distribution. Draws are rows: those of row r are rows r·draws to (r + 1)·draws − 1.
  Tensor sample(Generator& generator, std::size_t draws = 1) const;
  /// A traced draw, made afresh for every row and step. Gradients flow through it where the family allows that;
  /// elsewhere, asking for its gradient is an error.
  Tensor sample() const;
  /// The distribution to draw from at a temperature. `spread` needs families whose spread is free, unlike Poisson's.
  Distribution tempered(Temperature temperature) const;

  /// \cond
  explicit Distribution(std::shared_ptr<const detail::DistributionImpl> impl) : impl_(std::move(impl)) {}
  const detail::DistributionImpl& impl() const;
  /// \endcond

 private:
  Tensor tensor_of(const Value& value) const;

  std::shared_ptr<const detail::DistributionImpl> impl_;
};

/// KL(p ‖ q), the mean under p of log p − log q. It is ∞ if p can take values that q cannot.
Estimate kl_divergence(const Distribution& p, const Distribution& q);

/// One line that shows the nesting and the shapes.
std::string to_string(const Distribution& distribution);
std::ostream& operator<<(std::ostream& out, const Distribution& distribution);

/// The JSON form of each row of a concrete distribution with no batch shape, as `mixden query` reads it:
/// `{"family":"normal","loc":0.0,"scale":2.0}`. Throws ArgumentError for what has no such form: dependent joints,
/// flows, marginals from draws, and users' families and bijectors.
std::vector<std::string> to_json(const Distribution& distribution);
/// Throws DataError for a wrong form, and ArgumentError for a parameter outside its range.
Distribution distribution_from_json(std::string_view text);

}  // namespace mixden
