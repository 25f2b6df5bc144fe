#pragma once

#include <concepts>
#include <cstddef>
#include <memory>
#include <string>
#include <vector>

#include "mixden/random.hpp"
#include "mixden/tensor.hpp"

namespace mixden {

namespace detail {
class DistributionImpl;
}

/// An Eigen matrix, a contiguous range of numbers, or Rows.
template <class T>
concept Tabular = std::convertible_to<const T&, Rows> && !std::derived_from<T, Tensor>;

/// The answer to a query that may need Monte Carlo.
struct Estimate : Tensor {
  /// Empty unless the answer is a Monte Carlo estimate.
  Tensor standard_error{};

  bool is_monte_carlo() const { return standard_error.defined(); }
};

/// A probability distribution for each row, or one that all rows share. It is immutable, and copies are cheap.
///
/// Within a row there are `batch_shape()` independent distributions, each over values of `event_shape()`. Queries
/// give concrete tensors if the parameters and arguments are concrete, and traced ones otherwise.
///
///     md::Normal(0.0, 2.0).cdf(1.5).item();
///     model.predict(x).quantile(0.95).values();
class Distribution {
 public:
  /// An empty handle, which only serves to be assigned to.
  Distribution() = default;

  bool defined() const { return impl_ != nullptr; }
  /// Such as "normal" or "mixture_same_family".
  const std::string& kind() const;
  const Shape& batch_shape() const;
  const Shape& event_shape() const;
  DType dtype() const;
  /// The number of rows of a concrete distribution; 1 if it is shared.
  std::size_t rows() const;

  /// A parameter by its name in the constructor, such as "loc".
  Tensor parameter(const std::string& name) const;
  /// The distributions that this one was built from, in the constructor's order.
  const std::vector<Distribution>& parts() const;

  /// The logarithm of the density or mass; −∞ outside the support. The shape of `value` ends in the event shape,
  /// and the rest broadcasts against the batch shape.
  Tensor log_prob(const Tensor& value) const;
  /// For a table with one value in each row.
  template <Tabular T>
  Tensor log_prob(const T& values) const {
    return log_prob(as_values(values));
  }

  /// P(Y ≤ value), for a scalar event.
  Tensor cdf(const Tensor& value) const;
  template <Tabular T>
  Tensor cdf(const T& values) const {
    return cdf(as_values(values));
  }

  /// The least value whose cdf reaches `probability`, in float64; for a vector, that of each coordinate.
  Tensor quantile(const Tensor& probability) const;

  /// These have the shape batch + event. They are exact, except for joints with dependent parts.
  Estimate mean() const;
  Estimate variance() const;
  Estimate stddev() const;

  /// The scalar distribution of one coordinate of the flattened event.
  Distribution marginal(int coordinate) const;

  /// Draws from a concrete distribution. Draws are rows: those of row r are rows r·draws to (r + 1)·draws − 1.
  Tensor sample(Generator& generator, std::size_t draws = 1) const;
  /// A traced draw, made afresh for every row and step. Gradients flow through it where the family allows that, and
  /// asking for one is an error elsewhere.
  Tensor sample() const;

  explicit Distribution(std::shared_ptr<const detail::DistributionImpl> impl) : impl_(std::move(impl)) {}
  const detail::DistributionImpl& impl() const;

 private:
  Tensor as_values(const Rows& table) const;

  std::shared_ptr<const detail::DistributionImpl> impl_;
};

/// One line that shows the nesting and the shapes.
std::string to_string(const Distribution& distribution);

}  // namespace mixden
