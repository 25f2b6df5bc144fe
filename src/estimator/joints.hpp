#pragma once

#include "estimator/target_facts.hpp"

// The ways in which an estimator's targets can depend on each other.
namespace mixden::detail {

inline constexpr std::string_view mixture_joint = "mixture";
inline constexpr std::string_view autoregressive_joint = "autoregressive";
inline constexpr std::string_view flow_joint = "flow";

/// Throws ArgumentError for an unknown joint, or one that does not suit the other options.
void check_joint(const EstimatorOptions& options);

/// The joints worth comparing for targets of this family, the simplest first. Throws DataError if the targets do not
/// suit the joint that the options name.
std::vector<std::string> joints_for(const EstimatorOptions& options, const std::string& family,
                                    const TargetFacts& facts);

}  // namespace mixden::detail
