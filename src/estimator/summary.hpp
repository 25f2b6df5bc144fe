#pragma once

#include "evaluation/report/tables.hpp"
#include "mixden/estimator.hpp"

// What a fit came to, as `fit` and the report show it.
namespace mixden::detail {

/// The settings that the search compared. Empty if there was no search.
TextTable candidates_table(const Estimator& estimator);

/// One sentence on the ensemble, the head and the number of parameters.
std::string describe_model(const Estimator& estimator);

}  // namespace mixden::detail
