#pragma once

#include "evaluation/report/tables.hpp"
#include "mixden/estimator.hpp"

// How the commands show scores and searches.
namespace mixden::cli {

/// Throws UsageError unless each is strictly between 0 and 1.
void check_levels(std::string_view option, const std::vector<double>& levels);

/// In aligned columns, safe for a terminal.
std::string aligned(const detail::TextTable& lines);

/// `conformal` holds a calibrated model's conformal intervals. `folds` are the NLLs of a cross-validation.
void print_scores(const Evaluation& scores, const std::optional<Evaluation>& conformal,
                  const std::vector<std::string>& targets, bool json, const std::vector<double>& folds = {});

/// Empty if the estimator compared none.
detail::TextTable candidates_table(const Estimator& estimator);

/// One sentence.
std::string describe_model(const Estimator& estimator);

}  // namespace mixden::cli
