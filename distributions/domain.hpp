#pragma once

#include <cmath>
#include <string_view>

#include "mixden/tensor.hpp"

namespace mixden::detail {

/// The numbers that a parameter or an argument may hold. NaN is never one of them.
struct Domain {
  double low;
  double high;
  bool includes_low;
  bool includes_high;
  std::string_view description;

  bool contains(double x) const {
    return (includes_low ? x >= low : x > low) && (includes_high ? x <= high : x < high);
  }
};

namespace domains {
inline constexpr Domain number{-INFINITY, INFINITY, true, true, "a number"};
inline constexpr Domain finite{-INFINITY, INFINITY, false, false, "finite"};
inline constexpr Domain positive{0, INFINITY, false, false, "positive and finite"};
inline constexpr Domain probability{0, 1, true, true, "between 0 and 1"};
inline constexpr Domain logit{-INFINITY, INFINITY, true, false, "finite or -inf"};
}  // namespace domains

/// Whether the tensor holds values that can be checked now.
bool is_checkable(const Tensor& tensor);

/// Throws ArgumentError, with the place, if a checkable tensor has a value outside the domain.
void check_domain(const Tensor& tensor, const Domain& domain, std::string_view what);

}  // namespace mixden::detail
