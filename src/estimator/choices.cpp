#include "estimator/choices.hpp"

#include <tuple>

#include "estimator/saved_fields.hpp"

namespace mixden::detail {
namespace {

constexpr std::string_view entry_name = ".search";
constexpr std::string_view what = "the estimator's search";

template <class Settings, class Visit>
void for_each_field(Settings& candidate, const Visit& visit) {
  visit.keyword("family", candidate.family);
  visit("components", candidate.components);
  visit("dropout", candidate.dropout);
  visit("decay", candidate.decay);
  visit("periodic", candidate.periodic);
  visit("widening", candidate.widening);
  visit("nll", candidate.nll);
  visit("nll_error", candidate.nll_error);
  visit("epochs", candidate.epochs);
  visit.keyword("joint", candidate.joint);
  visit("shortcut", candidate.shortcut);
}

Json write_candidate(const Candidate& candidate) {
  Json json;
  for_each_field(candidate, FieldWriter{json});
  return json;
}

Candidate read_candidate(const Json& json) {
  Candidate candidate;
  for_each_field(candidate, FieldReader(json, what));
  return candidate;
}

}  // namespace

bool is_same(const Candidate& a, const Candidate& b) {
  return std::tie(a.family, a.components, a.dropout, a.decay, a.periodic, a.epochs, a.joint, a.shortcut) ==
         std::tie(b.family, b.components, b.dropout, b.decay, b.periodic, b.epochs, b.joint, b.shortcut);
}

void attach_choices(Model& model, const Choices& choices) {
  Json json{{"chosen", write_candidate(choices.chosen)}, {"compared", Json::array()}};
  for (const Candidate& candidate : choices.compared) json["compared"].push_back(write_candidate(candidate));
  attach_json(model, entry_name, json);
}

std::optional<Choices> attached_choices(const Model& model) {
  const std::optional<Json> json = attached_json(model, entry_name, what);
  if (!json) return std::nullopt;
  Choices choices{read_candidate(member(*json, "chosen", what))};
  for (const Json& each : as_array(member(*json, "compared", what), what))
    choices.compared.push_back(read_candidate(each));
  return choices;
}

}  // namespace mixden::detail
