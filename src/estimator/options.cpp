#include "estimator/options.hpp"

#include <algorithm>
#include <cmath>
#include <set>

#include "core/json.hpp"
#include "core/text.hpp"
#include "estimator/families.hpp"
#include "estimator/schema.hpp"
#include "layers/model_data.hpp"

namespace mixden::detail {
namespace {

constexpr std::string_view entry_name = ".estimator";

/// Column names are bytes, and JSON takes only UTF-8.
std::vector<std::string> convert(std::vector<std::string> names, std::string (*spelling)(std::string_view)) {
  for (std::string& name : names) name = spelling(name);
  return names;
}

}  // namespace

void check(const EstimatorOptions& options) {
  if (options.targets.empty()) fail<ArgumentError>("no target column is named");
  std::set<std::string> seen;
  for (const auto* names : {&options.targets, &options.features, &options.ignore}) {
    for (const std::string& name : *names) {
      if (!seen.insert(name).second)
        fail<ArgumentError>("the column \"{}\" is named twice among the targets, features and ignored columns",
                            printable(name));
    }
  }
  check_family(options);
  for (const auto* names : {&options.right_censored, &options.left_censored, &options.upper_bound}) {
    if (names->empty() || names->size() == options.targets.size()) continue;
    fail<ArgumentError>("{} censoring column(s) are named for {} targets; name one, or \"{}\", for each", names->size(),
                        options.targets.size(), no_column);
  }
  if (is_censored(options) && options.conformal > 0)
    fail<ArgumentError>("censored rows cannot calibrate conformal intervals");
  require(options.components >= 0 && options.components <= 10'000, "components", options.components,
          "between 1 and 10000, or 0 to have it chosen");
  require(options.ensemble > 0 && options.ensemble <= 100, "ensemble", options.ensemble, "between 1 and 100");
  for (const int units : options.hidden)
    require(units > 0 && units <= 16'384, "a hidden layer's width", units, "between 1 and 16384");
  require(options.epochs >= 0, "epochs", options.epochs, "positive, or 0 to have it chosen");
  require(options.batch_size >= 0, "batch_size", options.batch_size, "positive, or 0 to have it chosen");
  require(options.learning_rate >= 0 && std::isfinite(options.learning_rate), "learning_rate", options.learning_rate,
          "positive and finite, or 0 to have it chosen");
  const double split = options.validation_split.value_or(0);
  require(split >= 0 && split < 1, "validation_split", split, "at least 0 and below 1");
  require(options.conformal >= 0 && options.conformal < 1, "conformal", options.conformal, "at least 0 and below 1");
}

void attach_options(Model& model, const EstimatorOptions& options) {
  const Json json{{"targets", convert(options.targets, spell)},
                  {"features", convert(options.features, spell)},
                  {"family", options.family},
                  {"components", options.components},
                  {"hidden", options.hidden},
                  {"epochs", options.epochs},
                  {"batch_size", options.batch_size},
                  {"learning_rate", options.learning_rate},
                  {"ensemble", options.ensemble},
                  {"validation_split", options.validation_split ? Json(*options.validation_split) : Json()},
                  {"conformal", options.conformal},
                  {"validate_on_tail", options.validate_on_tail},
                  {"seed", options.seed},
                  {"trials", spell(options.trials)},
                  {"categorical", convert(options.categorical, spell)},
                  {"missing", convert(options.missing, spell)},
                  {"weight", spell(options.weight)},
                  {"right_censored", convert(options.right_censored, spell)},
                  {"left_censored", convert(options.left_censored, spell)},
                  {"upper_bound", convert(options.upper_bound, spell)}};
  model.body().entries.insert_or_assign(std::string(entry_name), Entry{dump_json(json), true});
}

std::optional<EstimatorOptions> attached_options(const Model& model) {
  const std::string* text = find_datum<std::string>(model, entry_name);
  if (!text) return std::nullopt;
  const Json json = parse_json(*text, "the estimator");
  const auto read = [&](const char* key, auto as) { return as(member(json, key, "the estimator"), key); };
  EstimatorOptions options{.targets = convert(read("targets", as_strings), unspell),
                           .features = convert(read("features", as_strings), unspell),
                           .family = read("family", as_string),
                           .components = read("components", as_int),
                           .hidden = read("hidden", as_ints),
                           .batch_size = read("batch_size", as_int),
                           .learning_rate = read("learning_rate", as_number),
                           .epochs = read("epochs", as_int),
                           .ensemble = read("ensemble", as_int),
                           .validate_on_tail = read("validate_on_tail", as_bool),
                           .conformal = read("conformal", as_number),
                           .seed = read("seed", as_unsigned),
                           .trials = unspell(read("trials", as_string)),
                           .categorical = convert(read("categorical", as_strings), unspell),
                           .missing = convert(read("missing", as_strings), unspell),
                           .weight = unspell(read("weight", as_string)),
                           .right_censored = convert(read("right_censored", as_strings), unspell),
                           .left_censored = convert(read("left_censored", as_strings), unspell),
                           .upper_bound = convert(read("upper_bound", as_strings), unspell)};
  if (!member(json, "validation_split", "the estimator").is_null())
    options.validation_split = read("validation_split", as_number);
  const Distribution output = model.outputs().distribution();
  if (!output.batch_shape().empty() || size_of(output.event_shape()) != std::ssize(options.targets))
    fail<DataError>("its targets do not suit its model");
  return options;
}

}  // namespace mixden::detail
