#pragma once

#include "estimator/study.hpp"

namespace mixden::detail {

/// What a network is built from. The options have been through `sized_for`.
struct Blueprint {
  const EstimatorOptions& options;
  const Encoder& encoder;
  const Study& study;
  const Candidate& settings;
  /// The counts in the rows that the network will train on.
  const CategoryCounts& counts;
};

}  // namespace mixden::detail
