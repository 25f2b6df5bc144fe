#pragma once

#include <span>
#include <vector>

#include "distributions/queries/landscape.hpp"

namespace mixden::detail {

/// Finds the modes of a mixture of multivariate normals and t's that lie uphill of the components' centres. The
/// parameters `p` of each component are its weighted log-density at the centre, its degrees of freedom (∞ for a
/// normal), the centre and the scatter.
class Hills {
 public:
  Hills(std::size_t components, std::size_t size);

  /// The modes, the highest first.
  std::vector<Mode> modes(const double* p);
  /// Allocates nothing, and takes a bounded number of steps.
  void highest_mode(const double* p, double* mode);

 private:
  struct Hill {
    double log_peak = 0;
    double df = 0;
    const double* centre = nullptr;
    std::vector<double> precision;
    // At the present point.
    std::vector<double> pull;
    double log_height = 0;
    double gain = 0;
  };

  void read(const double* p);
  void start_from(const Hill& hill);
  void climb(double tolerance, int steps);
  double shift();

  std::size_t size_;
  std::vector<Hill> hills_;
  /// The first `count_` hills are in use: those whose weight is not 0.
  std::size_t count_ = 0;
  std::vector<double> point_;
  /// The mixture's log-density at the point before the last step.
  double log_height_ = 0;
  /// The components' weighted precision at that point.
  std::vector<double> metric_;
  std::vector<double> matrix_;
  std::vector<double> slope_;
  std::vector<double> step_;
};

}  // namespace mixden::detail
