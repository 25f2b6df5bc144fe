#pragma once

#include "estimator/examples.hpp"

// A network fits its training rows better than new ones, so the spread that it learns is too small.
namespace mixden::detail {

/// The name of a network's buffer that multiplies its components' spread outside training.
inline constexpr std::string_view widening_name = "widening";

void set_widening(const Model& model, double factor);

/// The rows' losses at each factor worth trying.
class WideningScores {
 public:
  WideningScores();
  /// It leaves the model with the last factor.
  WideningScores(const Model& model, const Examples& held_out);
  void append(const WideningScores& more);

  struct Best {
    double factor;
    double mean;
    std::vector<double> losses;
  };
  Best best() const;
  /// The best factor if it beats 1 by two standard errors, and else 1.
  double clearly_best() const;

 private:
  std::vector<std::vector<double>> losses_;
};

}  // namespace mixden::detail
