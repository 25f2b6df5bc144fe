#pragma once

#include "core/json.hpp"
#include "mixden/evaluation.hpp"

namespace mixden::detail {

/// A header and lines of plain text.
using TextTable = std::vector<std::vector<std::string>>;

/// A line for each target, with only the columns that some target has.
TextTable scores_table(const Evaluation& scores);
/// A line for each interval of each target. Empty if there are none.
TextTable intervals_table(const Evaluation& scores,
                          std::vector<IntervalScore> TargetScores::* which = &TargetScores::intervals);
TextTable regions_table(const JointScores& scores);

/// All of it for a terminal, with the NLL of each fold if there are any.
std::string scores_text(const Evaluation& scores, const std::vector<double>& folds);
Json scores_json(const Evaluation& scores);

}  // namespace mixden::detail
