#include <algorithm>
#include <array>
#include <cmath>

#include "core/fail.hpp"
#include "core/json.hpp"
#include "core/text.hpp"
#include "training/optimizer_state.hpp"

namespace mixden::detail {
namespace {

constexpr std::array<std::string_view, 3> decay_names{"none", "cosine", "exponential"};

Json to_json(const OptimizerState& state) {
  const UpdateRule& rule = state.rule;
  Json json{{"kind", rule.kind}};
  for (const MultiOptimizer::Part& part : state.parts) {
    Json claims = Json::array();
    for (const auto& claim : part.claims) {
      if (const auto* path = std::get_if<std::string>(&claim)) claims.push_back(*path);
    }
    json["parts"].push_back(
        {{"name", spell(part.name)}, {"claims", claims}, {"optimizer", to_json(part.optimizer.state())}});
  }
  if (!state.parts.empty()) return json;
  json.update({{"rate", rule.rate.peak},
               {"warm_up_steps", rule.rate.warm_up_steps},
               {"decay", decay_names.at(static_cast<int>(rule.rate.decay))},
               {"decay_steps", rule.rate.decay_steps},
               {"decay_factor", rule.rate.factor},
               {"first_decay", rule.first_decay},
               {"second_decay", rule.second_decay},
               {"epsilon", rule.epsilon},
               {"weight_decay", rule.weight_decay},
               {"clip_norm", rule.clip.norm},
               {"clip_value", rule.clip.value}});
  return json;
}

Optimizer from_json(const Json& json) {
  const auto field = [&](const char* key) -> const Json& { return member(json, key, "an optimizer"); };
  const auto number = [&](const char* key) { return as_number(field(key), key); };
  const auto count = [&](const char* key) { return static_cast<std::int64_t>(as_unsigned(field(key), key)); };
  const std::string& kind = as_string(field("kind"), "kind");
  if (kind == "multi") {
    std::vector<MultiOptimizer::Part> parts;
    for (const Json& part : as_array(field("parts"), "parts")) {
      const std::vector<std::string> claims = as_strings(member(part, "claims", "a part"), "claims");
      parts.push_back({unspell(as_string(member(part, "name", "a part"), "name")),
                       from_json(member(part, "optimizer", "a part")),
                       {claims.begin(), claims.end()}});
    }
    return MultiOptimizer(parts);
  }
  const auto* decay = std::ranges::find(decay_names, as_string(field("decay"), "decay"));
  if (decay == decay_names.end()) fail<DataError>("{} is not a known decay", dump_json(field("decay")));
  Schedule rate(number("rate"));
  rate.warm_up_steps = count("warm_up_steps");
  rate.decay = static_cast<Schedule::Decay>(decay - decay_names.begin());
  rate.decay_steps = count("decay_steps");
  rate.factor = number("decay_factor");
  return Optimizer(OptimizerState{{kind,
                                   rate,
                                   number("first_decay"),
                                   number("second_decay"),
                                   number("epsilon"),
                                   number("weight_decay"),
                                   {number("clip_norm"), number("clip_value")}}});
}

}  // namespace

void check(const UpdateRule& rule) {
  constexpr std::array<std::string_view, 5> kinds{"sgd", "nesterov", "rmsprop", "adam", "multi"};
  if (std::ranges::find(kinds, rule.kind) == kinds.end())
    fail<DataError>("\"{}\" is not a known optimizer", printable(rule.kind));
  const auto at_least_zero = [](std::string_view name, double value) {
    require(value >= 0 && std::isfinite(value), name, value, "finite and at least 0");
  };
  const auto decay = [](std::string_view name, double value) {
    require(value >= 0 && value < 1, name, value, "at least 0 and below 1");
  };
  at_least_zero("the learning rate", rule.rate.peak);
  at_least_zero("the schedule's factor", rule.rate.factor);
  require(rule.rate.decay_steps > 0, "the schedule's steps", rule.rate.decay_steps, "positive");
  require(rule.rate.warm_up_steps >= 0, "the warm-up's steps", rule.rate.warm_up_steps, "at least 0");
  decay(rule.kind == "adam" ? "beta_1" : "momentum", rule.first_decay);
  decay(rule.kind == "adam" ? "beta_2" : "rho", rule.second_decay);
  require(rule.epsilon > 0 && std::isfinite(rule.epsilon), "epsilon", rule.epsilon, "positive and finite");
  at_least_zero("weight_decay", rule.weight_decay);
  at_least_zero("clip.norm", rule.clip.norm);
  at_least_zero("clip.value", rule.clip.value);
}

std::string write_config(const OptimizerState& state) { return dump_json(to_json(state)); }

Optimizer read_config(const std::string& text) { return from_json(parse_json(text, "the optimizer's configuration")); }

}  // namespace mixden::detail
