#include "core/fail.hpp"
#include "core/shapes.hpp"
#include "estimator/options.hpp"
#include "estimator/saved_fields.hpp"

namespace mixden::detail {
namespace {

constexpr std::string_view options_entry = ".estimator";
constexpr std::string_view options_subject = "the estimator";

template <class Options, class Visit>
void for_each_field(Options& options, const Visit& visit) {
  for (const OptionDescription& option : describe_options()) {
    if (!option.is_saved) continue;
    const std::string key(option.name);
    if (option.texts == OptionDescription::Texts::words) {
      visit.keyword(key.c_str(), options.*std::get<std::string EstimatorOptions::*>(option.field));
    } else {
      std::visit([&](auto field) { visit(key.c_str(), options.*field); }, option.field);
    }
  }
}

/// Stands in for the user's own trunk or head after loading, and throws when called. A file holds no code, and falling
/// back on the library's part would change the model.
template <class Result>
auto lost(std::string_view part) {
  return [part](const auto&...) -> Result {
    fail<ArgumentError>(
        "this estimator was loaded, and had a {0} of its own; partial_fit trains it on, but a new fit needs an "
        "estimator whose options have the {0}",
        part);
  };
}

}  // namespace

void attach_options(Model& model, const EstimatorOptions& options) {
  Json json;
  for_each_field(options, FieldWriter{json});
  if (options.trunk) json["own_trunk"] = true;
  if (options.head) json["own_head"] = true;
  attach_json(model, options_entry, json);
}

std::optional<EstimatorOptions> attached_options(const Model& model) {
  const std::optional<Json> json = attached_json(model, options_entry, options_subject);
  if (!json) return std::nullopt;
  EstimatorOptions options;
  for_each_field(options, FieldReader(*json, options_subject));
  if (json->contains("own_trunk")) options.trunk = lost<Tensor>("trunk");
  if (json->contains("own_head")) options.head = Head{1, lost<Distribution>("head")};
  const Distribution output = model.outputs().distribution();
  if (!output.batch_shape().empty() || size_of(output.event_shape()) != std::ssize(options.targets))
    fail<DataError>("its targets do not suit its model");
  return options;
}

}  // namespace mixden::detail
