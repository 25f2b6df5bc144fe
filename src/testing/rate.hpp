#pragma once

#include "core/fail.hpp"

namespace mixden::detail {

inline void check_rate(double rate) {
  require(rate > 0 && rate < 1, "the false-failure rate", rate, "strictly between 0 and 1");
}

}  // namespace mixden::detail
