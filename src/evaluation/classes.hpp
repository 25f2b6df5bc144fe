#pragma once

#include <span>

#include "evaluation/marginal.hpp"

// Predictions of classes, which are those of a categorical or a Bernoulli.
namespace mixden::detail {

/// For each row, the probabilities of the values from 0 to `count` − 1.
std::vector<double> class_probabilities(const Marginal& marginal, std::size_t rows, int count);

/// The indices of the classes, from the likeliest down. Among equals the lower index is first.
std::vector<int> ranked_classes(std::span<const double> probabilities);

/// For each row, the fewest classes that hold the probability `mass`, and any that are as likely as the last of them.
/// The likeliest is first.
std::vector<std::vector<int>> class_sets(const Marginal& marginal, std::size_t rows, double mass);

/// The given labels, filled up to `classes` with the indices "0", "1" and so on.
std::vector<std::string> class_labels(std::vector<std::string> given, int classes);

}  // namespace mixden::detail
