#include <cmath>
#include <numeric>

#include "evaluation/report/tables.hpp"

namespace mixden {

using namespace detail;

namespace {

Json intervals_json(const std::vector<IntervalScore>& intervals) {
  Json json = Json::array();
  for (const auto& [level, coverage, width] : intervals)
    json.push_back({{"level", level}, {"coverage", coverage}, {"width", number_to_json(width)}});
  return json;
}

Json pit_json(const Pit& pit) {
  Json histogram = Json::array();
  const auto step = std::ssize(pit.histogram) / 20;
  for (auto first = pit.histogram.begin(); first != pit.histogram.end(); first += step)
    histogram.push_back(std::llround(std::accumulate(first, first + step, 0.0)));
  return {{"histogram", histogram}, {"distance", pit.distance}, {"p_value", pit.p_value}};
}

Json baseline_json(const BaselineScores& scores, std::size_t rows) {
  Json json{{"nll", number_to_json(scores.nll)},
            {"is_beaten", scores.is_beaten},
            {"is_cross_fitted", scores.is_cross_fitted},
            {"verdict", baseline_verdict(scores, rows)}};
  if (scores.crps) json["crps"] = number_to_json(*scores.crps);
  return json;
}

Json target_json(const TargetScores& scores) {
  Json json{{"rows", scores.rows}};
  if (scores.rows == 0) return json;
  for (const auto& [name, value] : {std::pair{"nll", std::optional(scores.nll)},
                                    {"rmse", scores.rmse},
                                    {"crps", scores.crps},
                                    {"pinball", scores.pinball},
                                    {"accuracy", scores.accuracy},
                                    {"auc", scores.auc},
                                    {"brier", scores.brier}}) {
    if (value) json[name] = number_to_json(*value);
  }
  if (scores.is_crps_estimated) json["is_crps_estimated"] = true;
  for (const auto& [probability, pinball] : scores.quantiles)
    json["quantiles"].push_back({{"probability", probability}, {"pinball", number_to_json(pinball)}});
  if (!scores.intervals.empty()) json["intervals"] = intervals_json(scores.intervals);
  if (!scores.conformal_intervals.empty()) json["conformal_intervals"] = intervals_json(scores.conformal_intervals);
  for (std::size_t k = 0; k < scores.expected_coverages.size(); ++k)
    json["intervals"][k]["expected_coverage"] = scores.expected_coverages[k];
  for (const auto& [weight, predicted, observed, error] : scores.tenths) {
    json["tenths"].push_back({{"weight", weight},
                              {"predicted", number_to_json(predicted)},
                              {"observed", number_to_json(observed)},
                              {"error", number_to_json(error)}});
  }
  if (!scores.classes.empty()) json.update({{"classes", scores.classes}, {"confusion", scores.confusion}});
  for (const auto& [level, coverage, size] : scores.conformal_sets)
    json["conformal_sets"].push_back({{"level", level}, {"coverage", coverage}, {"size", size}});
  if (scores.baseline) json["baseline"] = baseline_json(*scores.baseline, scores.rows);
  json["pit"] = pit_json(scores.pit);
  return json;
}

Json joint_json(const JointScores& scores) {
  Json regions = Json::array();
  for (const auto& [level, coverage] : scores.regions) regions.push_back({{"level", level}, {"coverage", coverage}});
  return {{"rows", scores.rows}, {"regions", regions}, {"ranks", pit_json(scores.ranks)}};
}

}  // namespace

Json detail::scores_json(const Evaluation& scores) {
  // Most models have one target, whose scores then need no name.
  Json json = scores.targets.size() == 1 ? target_json(scores.targets[0]) : Json::object();
  if (scores.joint) json["joint"] = joint_json(*scores.joint);
  for (const TargetScores& target : scores.targets) json["targets"][target.name] = target_json(target);
  json.update(
      {{"rows", scores.rows}, {"nll", number_to_json(scores.nll)}, {"nll_error", number_to_json(scores.nll_error)}});
  if (scores.baseline) json["baseline"] = baseline_json(*scores.baseline, scores.rows);
  json["impossible_rows"] = scores.impossible_rows;
  if (scores.energy_score) json["energy_score"] = number_to_json(*scores.energy_score);
  return json;
}

std::string to_json(const Evaluation& evaluation) { return dump_json(scores_json(evaluation)); }

}  // namespace mixden
