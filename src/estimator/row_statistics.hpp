#pragma once

#include <vector>

// Summaries of a number for each row.
namespace mixden::detail {

double mean_of(const std::vector<double>& values);

/// The standard error of the mean difference between two models' losses on the same rows. It is 0 if either has fewer
/// than two, or a mean that is not finite.
double difference_error(const std::vector<double>& a, const std::vector<double>& b);

/// Pearson's correlation. It is NaN if either list is constant.
double correlation_of(const std::vector<double>& a, const std::vector<double>& b);

}  // namespace mixden::detail
