#include "evaluation/report/tables.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <functional>

#include <ostream>

#include "core/text.hpp"

namespace mixden::detail {

TextTable scores_table(const Evaluation& scores) {
  TextTable lines{{"target"}};
  for (const TargetScores& target : scores.targets) lines.push_back({target.name});
  const auto add_column = [&](const char* name,
                              const std::function<std::optional<double>(const TargetScores&)>& value) {
    if (std::ranges::none_of(scores.targets, [&](const TargetScores& each) { return each.rows > 0 && value(each); }))
      return;
    lines[0].emplace_back(name);
    for (std::size_t k = 0; k < scores.targets.size(); ++k) {
      const std::optional<double> own = scores.targets[k].rows > 0 ? value(scores.targets[k]) : std::nullopt;
      lines[k + 1].push_back(own ? fmt::format("{:.4g}", *own) : "-");
    }
  };
  add_column("NLL", &TargetScores::nll);
  add_column("CRPS", &TargetScores::crps);
  add_column("pinball", &TargetScores::pinball);
  add_column("RMSE", &TargetScores::rmse);
  add_column("accuracy", &TargetScores::accuracy);
  add_column("PIT distance", [](const TargetScores& each) { return each.pit.distance; });
  add_column("PIT p-value", [](const TargetScores& each) { return each.pit.p_value; });
  return scores.targets.empty() ? TextTable() : lines;
}

TextTable intervals_table(const Evaluation& scores, std::vector<IntervalScore> TargetScores::* which) {
  TextTable lines{{"target", "interval", "coverage", "mean width"}};
  for (const TargetScores& target : scores.targets) {
    for (const auto& [level, coverage, width] : target.*which)
      lines.push_back({target.name, fmt::format("{:.6g}%", 100 * level), fmt::format("{:.1f}%", 100 * coverage),
                       fmt::format("{:.4g}", width)});
  }
  return lines.size() == 1 ? TextTable() : lines;
}

TextTable regions_table(const JointScores& scores) {
  TextTable lines{{"region", "coverage"}};
  for (const auto& [level, coverage] : scores.regions)
    lines.push_back({fmt::format("{:.6g}%", 100 * level), fmt::format("{:.1f}%", 100 * coverage)});
  return lines;
}

std::string scores_text(const Evaluation& scores, const std::vector<double>& folds) {
  std::string text =
      fmt::format("rows    {}\nnll     {:.6f} nats in the targets' own units, with a standard error of {:.2g}\n",
                  scores.rows, scores.nll, scores.nll_error);
  if (scores.energy_score) text += fmt::format("energy  {:.4g}\n", *scores.energy_score);
  for (std::size_t k = 0; k < folds.size(); ++k)
    text += fmt::format("{} {:.4f}{}", k == 0 ? "folds  " : "", folds[k], k + 1 == folds.size() ? "\n" : "");
  for (const TextTable& table : {scores_table(scores), intervals_table(scores)}) {
    if (!table.empty()) text += fmt::format("\n{}", aligned(table));
  }
  if (const TextTable table = intervals_table(scores, &TargetScores::conformal_intervals); !table.empty())
    text += fmt::format("\nConformal intervals\n{}", aligned(table));
  if (const auto& joint = scores.joint) {
    text += fmt::format("\nAll targets together: the ranks are off by up to {:.2g}, with a p-value of {:.2g}\n{}",
                        joint->ranks.distance, joint->ranks.p_value, aligned(regions_table(*joint)));
  }
  for (const std::string& note : scores.notes) text += fmt::format("note: {}\n", note);
  return text;
}

}  // namespace mixden::detail

namespace mixden {

std::string to_string(const Evaluation& evaluation) { return detail::scores_text(evaluation, {}); }

std::ostream& operator<<(std::ostream& out, const Evaluation& evaluation) { return out << to_string(evaluation); }

}  // namespace mixden
