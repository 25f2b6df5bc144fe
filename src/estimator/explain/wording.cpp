#include "estimator/explain/wording.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "core/text.hpp"

namespace mixden {

using namespace detail;

namespace {

/// An aspect, by its key in the JSON.
struct Aspect {
  const char* key;
  std::string AspectNames::* name;
  double (*of)(const Aspects&);
};

std::vector<Aspect> aspects_in(const AspectNames& names) {
  std::vector<Aspect> aspects{{"centre", &AspectNames::centre, [](const Aspects& each) { return each.centre; }},
                              {"spread", &AspectNames::spread, [](const Aspects& each) { return each.spread; }}};
  if (!names.tail.empty())
    aspects.push_back({"tail", &AspectNames::tail, [](const Aspects& each) { return each.tail.value_or(0); }});
  return aspects;
}

Json aspects_json(const Aspects& values, const AspectNames& names) {
  Json json;
  for (const Aspect& aspect : aspects_in(names)) json[aspect.key] = number_to_json(aspect.of(values));
  return json;
}

Json heading_json(const AspectNames& names) {
  Json json{{"target", names.target}, {"features", Json::array()}};
  for (const Aspect& aspect : aspects_in(names)) json["measures"][aspect.key] = names.*aspect.name;
  return json;
}

Json point_json(const CurvePoint& point, const AspectNames& names) {
  Json json = aspects_json(point.aspects, names);
  json.update({{"label", point.label}, {"share", point.share}});
  if (!std::isnan(point.value)) json["value"] = point.value;
  for (const double value : point.quantiles) json["quantiles"].push_back(number_to_json(value));
  if (!point.probabilities.empty()) json["probabilities"] = point.probabilities;
  return json;
}

/// Such as `"x" (from 0.5 at -1 to 2 at 1)`.
std::string with_range(const Driver& driver, const Aspect& aspect) {
  const auto own = [&](const CurvePoint& point) { return aspect.of(point.aspects); };
  const auto place = [&](const CurvePoint& point) {
    return driver.is_date || std::isnan(point.value) ? printable(point.label) : rounded(point.value);
  };
  const auto [low, high] = std::ranges::minmax(driver.curve, {}, own);
  return fmt::format("\"{}\" (from {} at {} to {} at {})", printable(driver.name), rounded(own(low)), place(low),
                     rounded(own(high)), place(high));
}

/// Whether the score is clearly above 0. Among a dozen features, two standard errors would often pass a useless one.
bool is_needed(const Driver& driver) { return !driver.score || *driver.score > 3 * driver.score_error; }

}  // namespace

TextTable detail::drivers_table(const Explanation& explanation) {
  const bool has_scores = explanation.scored_rows > 0;
  TextTable lines{{"feature"}};
  if (has_scores) lines[0].insert(lines[0].end(), {"score", "±"});
  for (const Aspect& aspect : aspects_in(explanation.names)) lines[0].emplace_back(aspect.key);
  for (const Driver& driver : explanation.features) {
    std::vector<std::string>& line = lines.emplace_back(1, driver.name);
    if (has_scores)
      line.insert(line.end(),
                  {fmt::format("{:.4f}", driver.score.value_or(0)), fmt::format("{:.4f}", driver.score_error)});
    for (const Aspect& aspect : aspects_in(explanation.names)) line.push_back(rounded(aspect.of(driver.effects)));
  }
  return lines;
}

// A network gives every feature some effect. So a feature is named only if its effect is large beside the largest
// effect, and beside the predicted spread.
std::vector<std::string> detail::drivers_summary(const Explanation& explanation) {
  constexpr std::size_t most_named = 3;
  if (explanation.features.empty()) return {};
  const bool is_number = !explanation.names.tail.empty();
  double usual_spread = 0;
  for (const CurvePoint& point : explanation.features[0].curve) usual_spread += point.share * point.aspects.spread;
  std::vector<std::string> lines;
  for (const Aspect& aspect : aspects_in(explanation.names)) {
    const auto size = [&](const Driver* driver) { return aspect.of(driver->effects); };
    std::vector<const Driver*> movers;
    for (const Driver& driver : explanation.features) {
      if (size(&driver) > usual_spread / (is_needed(driver) ? 100 : 10)) movers.push_back(&driver);
    }
    std::ranges::sort(movers, {}, [&](const Driver* driver) { return std::pair(-size(driver), driver); });
    std::string names;
    for (std::size_t k = 0; k < std::min(movers.size(), most_named) && size(movers[k]) >= size(movers[0]) / 3; ++k) {
      const bool has_range = is_number || aspect.name == &AspectNames::spread;
      names += k > 0 ? ", then " : "";
      names += has_range ? with_range(*movers[k], aspect) : list_names({movers[k]->name});
    }
    lines.push_back(names.empty() ? fmt::format("No feature clearly moves the {}.", aspect.key)
                                  : fmt::format("The {} moves most clearly with {}.", aspect.key, names));
  }
  std::vector<std::string> spare;
  for (const Driver& driver : explanation.features) {
    if (!is_needed(driver)) spare.push_back(driver.name);
  }
  if (!spare.empty()) {
    lines.push_back(fmt::format("The score is not clearly worse without {}{}.", spare.size() > 1 ? "any one of " : "",
                                list_names(spare)));
  }
  return lines;
}

std::vector<std::string> detail::drivers_key(const Explanation& explanation) {
  const AspectNames& names = explanation.names;
  const std::string aspects =
      names.tail.empty() ? fmt::format("centre and spread: how much the {} and the {}", names.centre, names.spread)
                         : fmt::format("centre, spread and tail: how much the {}, the {} and the {}", names.centre,
                                       names.spread, names.tail);
  return {explanation.scored_rows == 0
              ? "There are no scores, since no row has a target that the model can score."
              : fmt::format("score: how many nats the NLL rises by without the feature, over {} rows.",
                            explanation.scored_rows),
          fmt::format("{} of \"{}\" vary as the feature alone does, as a standard deviation, over {} rows.", aspects,
                      printable(names.target), explanation.varied_rows)};
}

std::string to_string(const Explanation& explanation) {
  std::string text = aligned(drivers_table(explanation));
  for (const std::vector<std::string>& lines : {drivers_summary(explanation), drivers_key(explanation)}) {
    text += "\n";
    for (const std::string& line : lines) text += line + "\n";
  }
  return text;
}

std::string to_json(const Explanation& explanation) {
  Json json = heading_json(explanation.names);
  json.update({{"scored_rows", explanation.scored_rows}, {"varied_rows", explanation.varied_rows}});
  if (!explanation.band_levels.empty()) json["band_levels"] = explanation.band_levels;
  if (!explanation.classes.empty()) json["classes"] = explanation.classes;
  for (const Driver& driver : explanation.features) {
    Json own = aspects_json(driver.effects, explanation.names);
    own["name"] = driver.name;
    own["score"] = driver.score ? number_to_json(*driver.score) : Json();
    own["score_error"] = driver.score ? number_to_json(driver.score_error) : Json();
    for (const CurvePoint& point : driver.curve) own["curve"].push_back(point_json(point, explanation.names));
    json["features"].push_back(std::move(own));
  }
  return dump_json(json);
}

std::string to_string(const RowExplanation& explanation) {
  const std::vector<Aspect> aspects = aspects_in(explanation.names);
  TextTable lines{{"", "value"}};
  for (const Aspect& aspect : aspects) lines[0].push_back(explanation.names.*aspect.name);
  const auto add_line = [&](const std::string& name, const std::string& value, const Aspects& values, bool is_change) {
    lines.push_back({name, value});
    for (const Aspect& aspect : aspects)
      lines.back().push_back(
          fmt::format("{}{}", is_change && aspect.of(values) > 0 ? "+" : "", rounded(aspect.of(values))));
  };
  add_line("(a typical row)", "", explanation.typical, false);
  for (const auto& [name, value, own] : explanation.features) add_line(name, value, own, true);
  add_line(fmt::format("(row {})", explanation.row), "", explanation.prediction, false);
  return fmt::format("What each feature adds to the prediction of \"{}\"\n{}", printable(explanation.names.target),
                     aligned(lines));
}

std::string to_json(const RowExplanation& explanation) {
  Json json = heading_json(explanation.names);
  json.update({{"row", explanation.row},
               {"typical", aspects_json(explanation.typical, explanation.names)},
               {"prediction", aspects_json(explanation.prediction, explanation.names)}});
  for (const auto& [name, value, aspects] : explanation.features) {
    Json own = aspects_json(aspects, explanation.names);
    own.update({{"name", name}, {"value", value}});
    json["features"].push_back(std::move(own));
  }
  return dump_json(json);
}

}  // namespace mixden
