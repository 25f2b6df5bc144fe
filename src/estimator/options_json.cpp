#include "core/fail.hpp"
#include "core/shapes.hpp"
#include "estimator/options.hpp"
#include "estimator/saved_fields.hpp"

namespace mixden::detail {
namespace {

constexpr std::string_view entry_name = ".estimator";
constexpr std::string_view what = "the estimator";

/// `ignore` has done its work once the features are chosen. A new option's default must be what older files did.
template <class Options, class Visit>
void for_each_field(Options& options, const Visit& visit) {
  visit("targets", options.targets);
  visit("features", options.features);
  visit.keyword("family", options.family);
  visit("components", options.components);
  visit("hidden", options.hidden);
  visit("batch_size", options.batch_size);
  visit("learning_rate", options.learning_rate);
  visit("epochs", options.epochs);
  visit("ensemble", options.ensemble);
  visit("validation_split", options.validation_split);
  visit("validate_on_tail", options.validate_on_tail);
  visit("conformal", options.conformal);
  visit("seed", options.seed);
  visit("trials", options.trials);
  visit("categorical", options.categorical);
  visit("missing", options.missing);
  visit("weight", options.weight);
  visit("right_censored", options.right_censored);
  visit("left_censored", options.left_censored);
  visit("upper_bound", options.upper_bound);
  visit("not_missing", options.not_missing);
}

}  // namespace

void attach_options(Model& model, const EstimatorOptions& options) {
  Json json;
  for_each_field(options, FieldWriter{json});
  attach_json(model, entry_name, json);
}

std::optional<EstimatorOptions> attached_options(const Model& model) {
  const std::optional<Json> json = attached_json(model, entry_name, what);
  if (!json) return std::nullopt;
  EstimatorOptions options;
  for_each_field(options, FieldReader(*json, what));
  const Distribution output = model.outputs().distribution();
  if (!output.batch_shape().empty() || size_of(output.event_shape()) != std::ssize(options.targets))
    fail<DataError>("its targets do not suit its model");
  return options;
}

}  // namespace mixden::detail
