#pragma once

#include "core/json.hpp"
#include "mixden/evaluation.hpp"

namespace mixden::detail {

/// A header and lines of plain text.
using TextTable = std::vector<std::vector<std::string>>;

/// To four digits, without an exponent for the sizes that amounts have.
std::string rounded(double value);

/// A line for each target and one for its baseline, with only the columns that some target has.
TextTable scores_table(const Evaluation& scores);
/// A line for each interval or set of each target. Empty if there are none.
TextTable intervals_table(const Evaluation& scores,
                          std::vector<IntervalScore> TargetScores::* which = &TargetScores::intervals);
TextTable sets_table(const Evaluation& scores);
/// The confusion matrix in at most `most` lines: the commonest classes, and the rest together.
TextTable confusion_table(const TargetScores& scores, std::size_t most);
/// The predicted and observed totals. Empty if there are no tenths.
TextTable tenths_table(const TargetScores& scores);
TextTable regions_table(const JointScores& scores);

/// A sentence that says whether the model beats the baseline.
std::string baseline_verdict(const BaselineScores& baseline, std::size_t rows);
/// The verdict for the whole prediction, then sentences on the targets that differ and on where the baseline comes
/// from.
std::vector<std::string> baseline_verdicts(const Evaluation& scores);

/// All scores as text for a terminal, with the NLL of each fold if there are any.
std::string scores_text(const Evaluation& scores, const std::vector<double>& folds);
Json scores_json(const Evaluation& scores);

}  // namespace mixden::detail
