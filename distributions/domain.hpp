#pragma once

#include <cmath>
#include <functional>
#include <string_view>
#include <vector>

#include "mixden/tensor.hpp"

namespace mixden::detail {

/// The numbers that a parameter or an argument may hold. NaN is never one of them.
struct Domain {
  double low;
  double high;
  bool includes_low;
  bool includes_high;
  std::string_view description;
  bool whole = false;

  bool contains(double x) const {
    return (includes_low ? x >= low : x > low) && (includes_high ? x <= high : x < high) &&
           (!whole || x == std::floor(x));
  }
};

namespace domains {
inline constexpr Domain number{-INFINITY, INFINITY, true, true, "a number"};
inline constexpr Domain finite{-INFINITY, INFINITY, false, false, "finite"};
inline constexpr Domain positive{0, INFINITY, false, false, "positive and finite"};
inline constexpr Domain positive_or_infinite{0, INFINITY, false, true, "positive"};
inline constexpr Domain non_negative{0, INFINITY, true, false, "finite and at least 0"};
inline constexpr Domain count{0, INFINITY, true, false, "a whole number of at least 0", true};
inline constexpr Domain open_probability{0, 1, false, false, "strictly between 0 and 1"};
inline constexpr Domain probability{0, 1, true, true, "between 0 and 1"};
inline constexpr Domain logit{-INFINITY, INFINITY, true, false, "finite or -inf"};
inline constexpr Domain zero{0, 0, true, true, "0"};
inline constexpr Domain one{1, 1, true, true, "1"};
}  // namespace domains

/// Whether the tensor holds values that can be checked now.
bool is_checkable(const Tensor& tensor);

/// Throws ArgumentError, with the place, if a checkable tensor has a value outside the domain.
void check_domain(const Tensor& tensor, const Domain& domain, std::string_view what);

/// `check_domain` of `derive(tensors)`, if all the tensors are checkable.
void check_derived(const std::vector<Tensor>& tensors, const std::function<Tensor(const std::vector<Tensor>&)>& derive,
                   const Domain& domain, std::string_view what);

/// Whether the tensor is checkable and has no value outside the domain.
bool is_known_within(const Tensor& tensor, const Domain& domain);

}  // namespace mixden::detail
