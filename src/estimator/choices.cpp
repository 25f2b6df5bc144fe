#include "estimator/choices.hpp"

#include <tuple>

#include "estimator/saved_fields.hpp"

namespace mixden::detail {
namespace {

constexpr std::string_view search_entry = ".search";
constexpr std::string_view search_subject = "the estimator's search";

template <class Settings, class Visit>
void for_each_setting(Settings& candidate, const Visit& visit) {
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
  for_each_setting(candidate, FieldWriter{json});
  return json;
}

Candidate read_candidate(const Json& json) {
  Candidate candidate;
  for_each_setting(candidate, FieldReader(json, search_subject));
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
  attach_json(model, search_entry, json);
}

std::optional<Choices> attached_choices(const Model& model) {
  const std::optional<Json> json = attached_json(model, search_entry, search_subject);
  if (!json) return std::nullopt;
  Choices choices{read_candidate(member(*json, "chosen", search_subject))};
  for (const Json& each : as_array(member(*json, "compared", search_subject), search_subject))
    choices.compared.push_back(read_candidate(each));
  return choices;
}

}  // namespace mixden::detail
