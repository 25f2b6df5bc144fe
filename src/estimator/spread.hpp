#pragma once

#include "estimator/examples.hpp"

// How wide an estimator's components are.
namespace mixden::detail {

/// The least standard deviation that a component of a target may have, in the target's units.
double scale_floor(std::vector<double> values);

/// The name of a network's buffer that multiplies its components' spread outside training. A network fits its
/// training rows better than new ones, so the spread that it learns is too small.
inline constexpr std::string_view widening_name = "widening";

/// A head of one family with that factor, and with a floor for each coordinate, in the head's units.
Head with_spread(const Head& head, const Tensor& widening, const std::vector<double>& floors);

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

/// What a user should know of components that ties have drawn to the floor.
std::vector<std::string> floor_warnings(const Model& model, const Examples& examples,
                                        const std::vector<std::string>& targets);

}  // namespace mixden::detail
