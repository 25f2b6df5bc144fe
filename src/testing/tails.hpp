#pragma once

#include "distributions/queries/answer.hpp"

namespace mixden::detail {

/// P(Y < x), which the cdf exceeds by the mass at x.
inline std::vector<double> probability_below(const Distribution& distribution, const Tensor& x) {
  return answer(distribution, {x}, "cdf",
                [](const Distribution& d, const std::vector<Tensor>& at) {
                  return exp(d.impl().log_tail(at[0], Tail::below));
                })
      .values();
}

}  // namespace mixden::detail
