#pragma once

#include "evaluation/report/findings.hpp"
#include "evaluation/report/plot.hpp"
#include "mixden/evaluation.hpp"

// The plots that summarise all rows.
namespace mixden::detail {

Plot pit_plot(const Pit& pit, std::size_t count, const std::string& label);
Plot coverage_plot(const TargetScores& scores);
/// These need the scores' tenths.
Plot tenths_plot(const TargetScores& scores);
Plot reliability_plot(const TargetScores& scores);
Plot components_plot(const Findings& findings);
/// `validation` may be empty.
Plot training_plot(const std::vector<double>& training, const std::vector<double>& validation);

}  // namespace mixden::detail
