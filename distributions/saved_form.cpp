#include "distributions/saved_form.hpp"

#include "distributions/registry.hpp"

namespace mixden::detail {

Json write_distribution(const Distribution& distribution, GraphWriter& graph) {
  const Spec& spec = distribution.impl().spec();
  Json json{{"kind", spec.kind}};
  if (!spec.arguments.empty()) json["arguments"] = graph.add(spec.arguments);
  for (const auto& [name, tensor] : spec.parameters) json["parameters"][name] = graph.add({tensor})[0];
  for (const auto& [name, value] : spec.options) json["options"][name] = value;
  for (const auto& [name, text] : spec.texts) json["texts"][name] = text;
  for (const Distribution& part : spec.parts) json["parts"].push_back(write_distribution(part, graph));
  return json;
}

Distribution read_distribution(const Json& json, const std::vector<Tensor>& graph) {
  Spec spec{as_string(member(json, "kind", "a distribution"), "a distribution's kind")};
  if (json.contains("arguments")) spec.arguments = tensors_at(graph, json["arguments"], "a distribution's argument");
  if (json.contains("parameters")) {
    for (const auto& item : json["parameters"].items())
      spec.parameters[item.key()] = element_at(graph, item.value(), item.key());
  }
  if (json.contains("options")) {
    for (const auto& item : json["options"].items()) spec.options[item.key()] = as_int(item.value(), item.key());
  }
  if (json.contains("texts")) {
    for (const auto& item : json["texts"].items()) spec.texts[item.key()] = as_string(item.value(), item.key());
  }
  if (json.contains("parts")) {
    for (const Json& part : as_array(json["parts"], "a distribution's parts"))
      spec.parts.push_back(read_distribution(part, graph));
  }
  return make_distribution(std::move(spec));
}

}  // namespace mixden::detail
