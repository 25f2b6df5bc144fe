#include <algorithm>
#include <array>
#include <cmath>

#include "core/fail.hpp"
#include "core/json.hpp"
#include "core/text.hpp"
#include "training/optimizer_state.hpp"

namespace mixden::detail {
namespace {

struct NamedDecay {
  Schedule::Decay decay;
  std::string_view name;
};

constexpr std::array decays{NamedDecay{Schedule::Decay::none, "none"}, NamedDecay{Schedule::Decay::cosine, "cosine"},
                            NamedDecay{Schedule::Decay::exponential, "exponential"}};

std::string_view name_of(Schedule::Decay decay) {
  const auto* found = std::ranges::find(decays, decay, &NamedDecay::decay);
  require(found != decays.end(), "the schedule's decay", static_cast<int>(decay), "one of Schedule::Decay");
  return found->name;
}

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
  if (rule.kind == "multi") return json;
  const Method& method = method_named(rule.kind);
  json.update({{"learning_rate", rule.rate.peak},
               {"warm_up_steps", rule.rate.warm_up_steps},
               {"decay", name_of(rule.rate.decay)},
               {"decay_steps", rule.rate.decay_steps},
               {"decay_factor", rule.rate.factor},
               {method.first_decay, rule.first_decay},
               {"weight_decay", rule.weight_decay},
               {"clip_norm", rule.clip.norm},
               {"clip_value", rule.clip.value}});
  if (method.second_decay) json.update({{method.second_decay, rule.second_decay}, {"epsilon", rule.epsilon}});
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
  const Method& method = method_named(kind);
  const auto* decay = std::ranges::find(decays, as_string(field("decay"), "decay"), &NamedDecay::name);
  if (decay == decays.end()) fail<DataError>("{} is not a known decay", printable(dump_json(field("decay"))));
  UpdateRule rule{.kind = kind,
                  .rate = number("learning_rate"),
                  .first_decay = number(method.first_decay),
                  .weight_decay = number("weight_decay"),
                  .clip = {number("clip_norm"), number("clip_value")}};
  rule.rate.warm_up_steps = count("warm_up_steps");
  rule.rate.decay = decay->decay;
  rule.rate.decay_steps = count("decay_steps");
  rule.rate.factor = number("decay_factor");
  if (method.second_decay) {
    rule.second_decay = number(method.second_decay);
    rule.epsilon = number("epsilon");
  }
  return Optimizer(OptimizerState{rule});
}

}  // namespace

void check(const UpdateRule& rule) {
  if (rule.kind == "multi") return;
  const Method& method = method_named(rule.kind);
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
  decay(method.first_decay, rule.first_decay);
  if (method.second_decay) decay(method.second_decay, rule.second_decay);
  require(rule.epsilon > 0 && std::isfinite(rule.epsilon), "epsilon", rule.epsilon, "positive and finite");
  at_least_zero("weight_decay", rule.weight_decay);
  at_least_zero("clip.norm", rule.clip.norm);
  at_least_zero("clip.value", rule.clip.value);
}

std::string kinds_of(const Optimizer& optimizer) {
  std::string kinds = optimizer.state().rule.kind;
  for (const MultiOptimizer::Part& part : optimizer.state().parts)
    kinds += fmt::format(" {}", kinds_of(part.optimizer));
  return kinds;
}

std::string write_config(const OptimizerState& state) { return dump_json(to_json(state)); }

Optimizer read_config(const std::string& text) { return from_json(parse_json(text, "the optimizer's configuration")); }

}  // namespace mixden::detail
