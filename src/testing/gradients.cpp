#include <algorithm>
#include <cmath>

#include "core/fail.hpp"
#include "graph/gradient.hpp"
#include "graph/node.hpp"
#include "graph/simplify.hpp"
#include "mixden/operations.hpp"
#include "mixden/testing/checks.hpp"
#include "runtime/program.hpp"

namespace mixden::testing {

using namespace detail;

Report check_gradient(const std::function<Tensor(const std::vector<Tensor>&)>& function,
                      const std::vector<Tensor>& arguments, double tolerance) {
  std::vector<Tensor> sources(arguments.size());
  std::ranges::transform(arguments, sources.begin(), [](const Tensor& x) -> Tensor {
    return x.is_per_row() ? defer(cast(x, float64)) : Parameter(x, float64);
  });
  const Tensor total = sum_rows(simplify({with_rows(sum_all(function(sources)))}, {.training = true})[0]);
  // The total comes first in every run, so that the noise is the same.
  const auto run = [&](const Tensor& output) { return compute({total, output}, {.tables = sources})[1].values(); };
  const std::vector<Tensor> slopes = gradients(total, sources);
  const double value = run(total)[0];
  if (!std::isfinite(value)) return {{fmt::format("the function's value is {}", value)}};

  Report report;
  for (std::size_t k = 0; k < sources.size(); ++k) {
    if (sources[k].is_per_row()) continue;
    Buffer& values = sources[k].node().variable->values;
    const std::vector<double> found = slopes[k].defined() ? run(slopes[k]) : std::vector<double>(values.size());
    for (std::size_t i = 0; i < values.size(); ++i) {
      const double middle = values[i];
      const auto difference = [&](double step) {
        values.set(i, middle + step);
        const double moved = run(total)[0];
        values.set(i, middle);
        return (moved - value) / step;
      };
      const double step = 1e-6 * std::max(std::abs(middle), 0.1);
      const double up = difference(step);
      const double down = difference(-step);
      const double expected = (up + down) / 2;
      const double scale = std::max(1.0, std::abs(expected));
      if (!std::isfinite(expected) || std::abs(up - down) > 0.01 * scale ||
          std::abs(difference(2 * step) - up) > 0.01 * scale) {
        report.skipped.push_back(
            fmt::format("the gradient by element {} of argument {}: the function is not smooth at {}", i, k, middle));
      } else if (!(std::abs(found[i] - expected) <= tolerance * scale)) {
        report.failures.push_back(fmt::format(
            "the gradient by element {} of argument {} is {}, but differences give {}", i, k, found[i], expected));
      }
    }
  }
  return report;
}

}  // namespace mixden::testing
