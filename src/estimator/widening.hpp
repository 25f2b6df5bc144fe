#pragma once

#include "estimator/examples.hpp"

// A network fits its training rows better than new ones, so the spread that it learns is too small.
namespace mixden::detail {

/// The name of a network's buffer that multiplies its components' spread outside training.
inline constexpr std::string_view widening_name = "widening";

void set_widening(const Model& model, double factor);

/// The losses of held-out rows, at each factor worth trying.
class WideningScores {
 public:
  WideningScores();
  /// Scores the rows at each factor. The model is left with the last factor, so call `set_widening` afterwards.
  WideningScores(const Model& model, const Examples& held_out);

  /// Adds further rows.
  void append(const WideningScores& more);
  /// The scores of the equal mixture of this model and another, on the same rows.
  WideningScores mixed_with(const WideningScores& other) const;

  struct Best {
    double factor;
    double mean;
    /// Each row's loss, times its weight over the mean weight.
    std::vector<double> losses;
  };
  /// The factor with the least mean NLL.
  Best best() const;
  /// The factor to use. The NLL forgives intervals that are a little too narrow, so for one continuous target this lies
  /// halfway from `best` to the factor at which 90% intervals cover 90%.
  double factor() const;

 private:
  /// By factor and then by row.
  std::vector<std::vector<double>> losses_;
  /// The cdf at each row's value, for one continuous target.
  std::vector<std::vector<double>> places_;
  std::vector<double> weights_;
};

/// The factor for an ensemble, from the best ones for one member and for two. Members that disagree widen their mixture
/// already, by a share of the variance that grows as 1 − 1 / members.
double widening_for(int members, double for_one, double for_two);

}  // namespace mixden::detail
