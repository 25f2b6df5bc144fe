#pragma once

#include "mixden/evaluation.hpp"

namespace mixden::cli {

/// `conformal` holds a calibrated model's conformal intervals. `folds` are the NLLs of a cross-validation.
void print_scores(const Evaluation& scores, const std::optional<Evaluation>& conformal,
                  const std::vector<std::string>& targets, bool json, const std::vector<double>& folds = {});

}  // namespace mixden::cli
