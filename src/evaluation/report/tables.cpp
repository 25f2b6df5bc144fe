#include "evaluation/report/tables.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <functional>

namespace mixden::detail {

TextTable scores_table(const Evaluation& scores, const std::vector<std::string>& targets) {
  TextTable lines{{"target"}};
  for (std::size_t k = 0; k < scores.targets.size(); ++k) lines.push_back({targets[k]});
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

TextTable intervals_table(const Evaluation& scores, const std::vector<std::string>& targets) {
  TextTable lines{{"target", "interval", "coverage", "mean width"}};
  for (std::size_t k = 0; k < scores.targets.size(); ++k) {
    for (const auto& [level, coverage, width] : scores.targets[k].intervals)
      lines.push_back({targets[k], fmt::format("{:.6g}%", 100 * level), fmt::format("{:.1f}%", 100 * coverage),
                       fmt::format("{:.4g}", width)});
  }
  return lines.size() == 1 ? TextTable() : lines;
}

}  // namespace mixden::detail
