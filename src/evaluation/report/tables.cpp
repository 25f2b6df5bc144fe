#include "evaluation/report/tables.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>
#include <ostream>

#include "core/text.hpp"
#include "evaluation/classes.hpp"

namespace mixden::detail {

std::string rounded(double value) {
  const bool is_amount = std::abs(value) >= 1000 && std::abs(value) < 1e12;
  return is_amount ? fmt::format("{:.0f}", value) : fmt::format("{:.4g}", value);
}

TextTable scores_table(const Evaluation& scores) {
  constexpr std::array names{"NLL", "CRPS",  "pinball",      "RMSE",       "accuracy",
                             "AUC", "Brier", "PIT distance", "PIT p-value"};
  using Cells = std::array<std::optional<double>, names.size()>;
  TextTable lines{{"target"}};
  std::vector<Cells> cells;
  for (const TargetScores& each : scores.targets) {
    lines.push_back({each.name});
    Cells& own = cells.emplace_back();
    if (each.rows == 0) continue;
    own = {each.nll, each.crps,  each.pinball,      each.rmse,       each.accuracy,
           each.auc, each.brier, each.pit.distance, each.pit.p_value};
    // A Bernoulli has distances too, but they only repeat its Brier score.
    if (!each.classes.empty()) own[1] = own[2] = own[3] = std::nullopt;
    if (!each.baseline) continue;
    lines.push_back({"  its baseline"});
    cells.push_back({each.baseline->nll, each.classes.empty() ? each.baseline->crps : std::nullopt});
  }
  for (std::size_t column = 0; column < names.size(); ++column) {
    if (std::ranges::none_of(cells, [&](const Cells& own) { return own[column].has_value(); })) continue;
    lines[0].emplace_back(names[column]);
    for (std::size_t k = 0; k < cells.size(); ++k)
      lines[k + 1].push_back(cells[k][column] ? rounded(*cells[k][column]) : "-");
  }
  return scores.targets.empty() ? TextTable() : lines;
}

TextTable intervals_table(const Evaluation& scores, std::vector<IntervalScore> TargetScores::* which) {
  TextTable lines{{"target", "interval", "expected", "coverage", "mean width"}};
  bool are_levels_expected = true;
  for (const TargetScores& target : scores.targets) {
    if (!target.classes.empty()) continue;
    for (std::size_t k = 0; const auto& [level, coverage, width] : target.*which) {
      const bool is_known = which == &TargetScores::intervals && k < target.expected_coverages.size();
      const double expected = is_known ? target.expected_coverages[k++] : level;
      are_levels_expected &= std::abs(expected - level) < 5e-4;
      lines.push_back({target.name, fmt::format("{:.6g}%", 100 * level), fmt::format("{:.1f}%", 100 * expected),
                       fmt::format("{:.1f}%", 100 * coverage), rounded(width)});
    }
  }
  for (std::vector<std::string>& line : lines) {
    if (are_levels_expected) line.erase(line.begin() + 2);
  }
  return lines.size() == 1 ? TextTable() : lines;
}

TextTable sets_table(const Evaluation& scores) {
  TextTable lines{{"target", "set", "coverage", "mean size"}};
  for (const TargetScores& target : scores.targets) {
    for (const auto& [level, coverage, size] : target.conformal_sets)
      lines.push_back({target.name, fmt::format("{:.6g}%", 100 * level), fmt::format("{:.1f}%", 100 * coverage),
                       fmt::format("{:.2f}", size)});
  }
  return lines.size() == 1 ? TextTable() : lines;
}

TextTable confusion_table(const TargetScores& scores, std::size_t most) {
  const std::vector<std::vector<double>>& counts = scores.confusion;
  std::vector<double> totals(counts.size());
  std::ranges::transform(counts, totals.begin(),
                         [](const auto& line) { return std::reduce(line.begin(), line.end()); });
  std::vector<int> shown = ranked_classes(totals);
  const bool has_rest = shown.size() > most;
  if (has_rest) shown.resize(most - 1);
  std::ranges::sort(shown);
  std::vector<std::size_t> places(counts.size(), shown.size());
  TextTable lines{{"observed \\ likeliest"}};
  for (std::size_t place = 0; place < shown.size(); ++place) {
    places[shown[place]] = place;
    lines[0].push_back(scores.classes.at(shown[place]));
  }
  if (has_rest) lines[0].emplace_back("(others)");
  const std::size_t size = lines[0].size() - 1;
  std::vector<double> sums(size * size);
  for (std::size_t i = 0; i < counts.size(); ++i) {
    for (std::size_t j = 0; j < counts.size(); ++j) sums[places[i] * size + places[j]] += counts[i][j];
  }
  for (std::size_t i = 0; i < size; ++i) {
    lines.push_back({lines[0][i + 1]});
    for (std::size_t j = 0; j < size; ++j) lines.back().push_back(rounded(sums[i * size + j]));
  }
  return lines;
}

std::string baseline_verdict(const BaselineScores& baseline, std::size_t rows) {
  if (baseline.is_beaten) return "The model is better than a baseline that ignores the features.";
  return fmt::format("The model is no better than a baseline that ignores the features, as far as {} row(s) can show.",
                     rows);
}

std::vector<std::string> baseline_verdicts(const Evaluation& scores) {
  if (!scores.baseline) return {};
  std::vector<std::string> lines{baseline_verdict(*scores.baseline, scores.rows)};
  if (scores.baseline->is_beaten && scores.baseline->nll < scores.nll)
    lines.emplace_back("Yet the baseline has the lower NLL, which tied values or a few far ones can decide.");
  std::vector<std::string> unbeaten;
  for (const TargetScores& target : scores.targets) {
    if (scores.baseline->is_beaten && target.baseline && !target.baseline->is_beaten) unbeaten.push_back(target.name);
  }
  if (!unbeaten.empty()) lines.push_back(fmt::format("For {} it is no better.", list_names(unbeaten)));
  if (scores.baseline->is_cross_fitted)
    lines.emplace_back("The model holds no baseline from its training, so each row's is learnt from the other rows.");
  return lines;
}

TextTable tenths_table(const TargetScores& scores) {
  if (scores.tenths.empty()) return {};
  const bool has_ratios = scores.tenths[0].predicted > 0;
  TextTable lines{{"tenth", "rows", "predicted", "observed", has_ratios ? "ratio" : "difference"}};
  const auto add_line = [&](const std::string& name, double weight, double predicted, double observed) {
    lines.push_back({name, rounded(weight), rounded(predicted), rounded(observed),
                     has_ratios ? fmt::format("{:.2f}", observed / predicted) : rounded(observed - predicted)});
  };
  Tenth all{};
  for (const auto& [weight, predicted, observed, error] : scores.tenths) {
    add_line(std::to_string(lines.size()), weight, weight * predicted, weight * observed);
    all = {all.weight + weight, all.predicted + weight * predicted, all.observed + weight * observed, 0};
  }
  add_line("all", all.weight, all.predicted, all.observed);
  return lines;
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
  if (scores.baseline) text += fmt::format("\nThe baseline's NLL is {:.6f}.\n", scores.baseline->nll);
  for (const std::string& line : baseline_verdicts(scores)) text += line + "\n";
  for (const TextTable& table : {scores_table(scores), intervals_table(scores)}) {
    if (!table.empty()) text += fmt::format("\n{}", aligned(table));
  }
  if (const TextTable table = intervals_table(scores, &TargetScores::conformal_intervals); !table.empty())
    text += fmt::format("\nConformal intervals\n{}", aligned(table));
  if (const TextTable table = sets_table(scores); !table.empty())
    text += fmt::format("\nConformal sets of classes\n{}", aligned(table));
  for (const TargetScores& target : scores.targets) {
    if (!target.confusion.empty())
      text +=
          fmt::format("\nConfusion matrix of \"{}\"\n{}", printable(target.name), aligned(confusion_table(target, 10)));
  }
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
