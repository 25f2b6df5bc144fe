#pragma once

#include "evaluation/report/tables.hpp"
#include "mixden/estimator.hpp"

// What a fit came to, as `fit` and the report show it.
namespace mixden::detail {

/// Empty if the estimator compared none.
TextTable candidates_table(const Estimator& estimator);

/// One sentence.
std::string describe_model(const Estimator& estimator);

}  // namespace mixden::detail
