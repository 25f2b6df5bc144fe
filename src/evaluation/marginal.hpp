#pragma once

#include <functional>

#include "distributions/law.hpp"

namespace mixden::detail {

/// What a coordinate's values are, which decides the scores that suit it.
enum class ValueKind { number, category, angle };
ValueKind kind_of(const Distribution& marginal);

/// Throws unless a concrete prediction has no batch shape, and suits the rows and columns of `y`.
void check_observations(const Distribution& prediction, const Rows& y);

/// One coordinate of each row's prediction, as plain float64 functions.
class Marginal {
 public:
  Marginal(const Distribution& prediction, int coordinate);

  const Distribution& distribution() const { return distribution_; }
  ValueKind kind() const { return kind_; }
  /// The number of classes of a categorical or a Bernoulli; else 0.
  int classes() const { return classes_; }
  const LawPointer& law() const { return law_; }
  const double* parameters(std::size_t row) const { return &parameters_[row * law_->arity() % parameters_.size()]; }

 private:
  Distribution distribution_;
  ValueKind kind_;
  int classes_;
  LawPointer law_;
  std::vector<double> parameters_;
};

/// Whether quantiles and the means beyond them take microseconds, as those of flat mixtures do.
bool has_quick_tails(const Marginal& marginal);

/// The log-mass of the value if it has a point mass, and else its log-density.
double log_prob_of(const Law& law, const double* p, double value);

/// These three take a concrete distribution, or an answer from one, whether it is per-row or shared by all rows.
std::vector<double> for_rows(const Tensor& scalar_answer, std::size_t rows);
Distribution slice_rows(const Distribution& distribution, std::size_t first, std::size_t count);
Tensor draw_for_rows(const Distribution& distribution, std::size_t first, std::size_t count, std::size_t draws,
                     Generator& generator);

}  // namespace mixden::detail
