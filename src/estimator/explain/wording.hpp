#pragma once

#include "evaluation/report/tables.hpp"
#include "mixden/explanation.hpp"

// An explanation as tables and sentences, for a terminal and for the report.
namespace mixden::detail {

TextTable drivers_table(const Explanation& explanation);
/// Which features move the centre, which the spread and the tail, and which nothing.
std::vector<std::string> drivers_summary(const Explanation& explanation);
/// What the columns of the table mean.
std::vector<std::string> drivers_key(const Explanation& explanation);

}  // namespace mixden::detail
