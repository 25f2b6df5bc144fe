#include "core/json.hpp"
#include "estimator/search.hpp"
#include "layers/model_data.hpp"

namespace mixden::detail {
namespace {

constexpr std::string_view entry_name = ".search";
constexpr std::string_view what = "the estimator's search";

Json write_candidate(const Candidate& candidate) {
  return {{"family", candidate.family},           {"components", candidate.components},
          {"dropout", candidate.dropout},         {"decay", candidate.decay},
          {"periodic", candidate.periodic},       {"widening", candidate.widening},
          {"nll", number_to_json(candidate.nll)}, {"nll_error", number_to_json(candidate.nll_error)}};
}

Candidate read_candidate(const Json& json) {
  const auto read = [&](const char* key, auto as) { return as(member(json, key, what), key); };
  return {read("family", as_string), read("components", as_int),  read("dropout", as_number),
          read("decay", as_number),  read("periodic", as_bool),   read("widening", as_number),
          read("nll", as_number),    read("nll_error", as_number)};
}

}  // namespace

void attach_choices(Model& model, const Choices& choices) {
  Json json{{"chosen", write_candidate(choices.chosen)}, {"compared", Json::array()}};
  for (const Candidate& candidate : choices.compared) json["compared"].push_back(write_candidate(candidate));
  model.body().entries.insert_or_assign(std::string(entry_name), Entry{dump_json(json), true});
}

std::optional<Choices> attached_choices(const Model& model) {
  const std::string* text = find_datum<std::string>(model, entry_name);
  if (!text) return std::nullopt;
  const Json json = parse_json(*text, what);
  Choices choices{read_candidate(member(json, "chosen", what))};
  for (const Json& each : as_array(member(json, "compared", what), what))
    choices.compared.push_back(read_candidate(each));
  return choices;
}

}  // namespace mixden::detail
