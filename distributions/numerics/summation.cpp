#include "distributions/numerics/summation.hpp"

#include <array>
#include <cmath>

namespace mixden::detail {
namespace {

constexpr int halvings = 5;
constexpr int panels = 1 << halvings;
using Samples = std::array<double, panels + 1>;
using Function = const std::function<double(double)>&;

/// Sums over `panels` · `stride` terms, given every `stride`-th; the two ends count half.
///
/// Trapezoid sums are a series in the square of their stride, so as in Romberg's method a few of them extrapolate
/// to any other stride: here to 1, and not to 0.
double sum_panels(Function function, double first, double stride, const Samples& samples, double tolerance) {
  std::array<double, halvings + 1> table{};
  std::array<double, halvings + 1> squares{};
  double previous = 0;
  for (int level = 0; level <= halvings; ++level) {
    const int skip = panels >> level;
    table[level] = (samples.front() + samples.back()) / 2;
    for (int k = skip; k < panels; k += skip) table[level] += samples[k];
    table[level] *= skip * stride;
    if (skip * stride == 1) return table[level];
    squares[level] = std::pow(skip * stride, 2);
    previous = table[0];
    for (int k = level - 1; k >= 0; --k)
      table[k] = table[k + 1] + (table[k + 1] - table[k]) * (squares[level] - 1) / (squares[k] - squares[level]);
  }
  if (!(std::abs(table[0] - previous) > tolerance + 1e-12 * std::abs(previous))) return table[0];

  double total = 0;
  for (const int offset : {0, panels / 2}) {
    const double start = first + offset * stride;
    Samples finer{};
    for (int k = 0; k <= panels; ++k)
      finer[k] = k % 2 == 0 ? samples[offset + k / 2] : function(start + k * stride / 2);
    total += sum_panels(function, start, stride / 2, finer, tolerance);
  }
  return total;
}

}  // namespace

double sum_monotone(Function function, double first, double end, double tolerance) {
  double total = 0;
  while (end - first >= panels) {
    const double stride = std::exp2(std::ilogb((end - first) / panels));
    Samples samples{};
    for (int k = 0; k <= panels; ++k) samples[k] = function(first + k * stride);
    total += sum_panels(function, first, stride, samples, tolerance) + (samples.front() - samples.back()) / 2;
    first += panels * stride;
  }
  for (int k = 0; k < end - first; ++k) total += function(first + k);
  return total;
}

}  // namespace mixden::detail
