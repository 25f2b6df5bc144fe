#pragma once

#include <functional>

namespace mixden::detail {

/// The sum of a monotone function over the whole numbers from `first` up to, but not including, `end`. Where the
/// function is smooth it is called at few of them. Each such stretch errs by about `tolerance` at most, or by rounding.
double sum_monotone(const std::function<double(double)>& function, double first, double end, double tolerance);

}  // namespace mixden::detail
