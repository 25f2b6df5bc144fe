#pragma once

#include "estimator/study.hpp"

namespace mixden::detail {

/// What a network is built from. The options are sized.
struct Blueprint {
  const EstimatorOptions& options;
  const Encoder& encoder;
  const Study& study;
  const Candidate& settings;
  /// Of the rows that it will train on.
  const CategoryCounts& counts;
};

}  // namespace mixden::detail
