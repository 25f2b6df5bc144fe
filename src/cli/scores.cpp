#include "cli/scores.hpp"

#include <fmt/core.h>

#include <cmath>
#include <numeric>

#include "cli/output.hpp"
#include "core/json.hpp"
#include "core/text.hpp"
#include "evaluation/report/tables.hpp"

namespace mixden::cli {

using namespace detail;

namespace {

Json intervals_json(const std::vector<IntervalScore>& intervals) {
  Json json = Json::array();
  for (const auto& [level, coverage, width] : intervals)
    json.push_back({{"level", level}, {"coverage", coverage}, {"width", number_to_json(width)}});
  return json;
}

Json target_json(const TargetScores& scores) {
  Json json{{"rows", scores.rows}};
  if (scores.rows == 0) return json;
  for (const auto& [name, value] : {std::pair{"nll", std::optional(scores.nll)},
                                    {"rmse", scores.rmse},
                                    {"crps", scores.crps},
                                    {"pinball", scores.pinball},
                                    {"accuracy", scores.accuracy}}) {
    if (value) json[name] = number_to_json(*value);
  }
  if (scores.is_crps_estimated) json["is_crps_estimated"] = true;
  for (const auto& [probability, pinball] : scores.quantiles)
    json["quantiles"].push_back({{"probability", probability}, {"pinball", number_to_json(pinball)}});
  if (!scores.intervals.empty()) json["intervals"] = intervals_json(scores.intervals);
  Json histogram = Json::array();
  const std::vector<double>& fine = scores.pit.histogram;
  const auto step = std::ssize(fine) / 20;
  for (auto first = fine.begin(); first != fine.end(); first += step)
    histogram.push_back(std::llround(std::accumulate(first, first + step, 0.0)));
  json["pit"] = {{"histogram", histogram}, {"distance", scores.pit.distance}, {"p_value", scores.pit.p_value}};
  return json;
}

Json scores_json(const Evaluation& scores, const std::optional<Evaluation>& conformal,
                 const std::vector<std::string>& targets) {
  Json json = Json::object();
  for (std::size_t k = 0; k < scores.targets.size(); ++k) {
    Json own = target_json(scores.targets[k]);
    if (conformal && own.contains("intervals"))
      own["conformal_intervals"] = intervals_json(conformal->targets[k].intervals);
    // Most models have one target, whose scores then need no name.
    if (targets.size() == 1) json = own;
    json["targets"][targets[k]] = std::move(own);
  }
  json.update(
      {{"rows", scores.rows}, {"nll", number_to_json(scores.nll)}, {"nll_error", number_to_json(scores.nll_error)}});
  if (scores.energy_score) json["energy_score"] = number_to_json(*scores.energy_score);
  return json;
}

}  // namespace

void print_scores(const Evaluation& scores, const std::optional<Evaluation>& conformal,
                  const std::vector<std::string>& targets, bool json, const std::vector<double>& folds) {
  tell_notes(scores.notes);
  if (json) {
    Json object = scores_json(scores, conformal, targets);
    for (const double nll : folds) object["fold_nlls"].push_back(number_to_json(nll));
    return print(dump_json(object) + "\n");
  }
  std::string text = scores_text(scores, targets, folds);
  if (conformal) text += fmt::format("\nConformal intervals\n{}", aligned(intervals_table(*conformal, targets)));
  print(text);
}

}  // namespace mixden::cli
