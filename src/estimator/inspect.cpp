#include "mixden/inspect.hpp"

#include <set>

#include "checkpoint/archive_file.hpp"
#include "checkpoint/structure.hpp"
#include "core/fail.hpp"
#include "estimator/choices.hpp"
#include "estimator/options.hpp"
#include "estimator/saved_fields.hpp"
#include "estimator/schema.hpp"
#include "graph/node.hpp"
#include "layers/ensemble.hpp"
#include "layers/model_archive.hpp"
#include "mixden/conformal.hpp"
#include "mixden/fit.hpp"
#include "training/run_state.hpp"

namespace mixden {

using namespace detail;

namespace {

/// Adds what only a whole model can say, to both forms of the answer.
void describe_root(const Model& model, Json& json, std::string& text) {
  if (const auto options = attached_options(model)) {
    json.update({{"targets", options->targets}, {"features", options->features}});
    text += fmt::format("Targets:  {}\nFeatures: {}\n", list_names(options->targets, 100),
                        list_names(options->features, 100));
    const Schema schema = Schema::of(model);
    json["columns"] = schema.encoder().to_json();
    for (const std::string& line : schema.encoder().describe()) text += fmt::format("  {}\n", line);
  }
  if (const std::optional<Json> design = attached_json(model, forecaster_entry, "the forecaster's design")) {
    json["forecaster"] = *design;
    const auto field = [&](const std::string& key) { return dump_json(member(*design, key, "the forecaster")); };
    text += fmt::format("Forecasts {} for {} step(s) of {}\n", field("target"), field("horizon"), field("time"));
  }
  if (const auto choices = attached_choices(model)) {
    const Candidate& chosen = choices->chosen;
    json.update({{"family", chosen.family}, {"components", chosen.components}, {"widening", chosen.widening}});
    text += fmt::format("Mixture:  {} of {}, widened by {}\n", chosen.components, printable(chosen.family),
                        chosen.widening);
  }
  if (model.kind() == ensemble_kind) json["ensemble"] = Ensemble::from(model).members().size();
  const bool calibrated = is_calibrated(model);
  json["calibrated"] = calibrated;
  if (calibrated) text += "Calibrated for conformal intervals and regions\n";
  json["parameters"] = model.parameter_count();
  if (model.body().signature) json["output"] = describe(model.outputs());
  text += model.summary();

  const History history = history_of(model);
  json["epochs"] = history.epochs();
  if (history.epochs() == 0) return;
  text += fmt::format("Trained for {} epochs; the last had", history.epochs());
  for (const auto& [name, values] : history.series) {
    for (const double value : values) json["history"][name].push_back(number_to_json(value));
    text += fmt::format(" {} {:.4g}", printable(name), values.back());
  }
  text += "\n";
}

/// Collects every text in the JSON, except under the keys for which the reader accepts only the format's own words.
void collect_texts(const Json& json, std::set<std::string>& texts) {
  if (json.is_string()) texts.insert(json.get<std::string>());
  if (!json.is_structured()) return;
  for (const auto& item : json.items()) {
    if (item.key() != "op" && item.key() != "dtype" && item.key() != "path") collect_texts(item.value(), texts);
  }
}

/// Lists the file's texts in full, so that a user can see what sharing the file would give away.
std::string all_texts(const Archive& archive) {
  std::string lines = "\nTexts in the file:\n";
  for (const auto& [path, entry] : archive.entries) {
    if (const auto* text = std::get_if<std::string>(entry.datum()))
      lines += fmt::format("{}  {}\n", path, without_controls(*text));
  }
  std::set<std::string> texts{archive.writer};
  for (const auto& [path, module] : archive.modules) collect_texts(module, texts);
  lines += "in its structure ";
  for (const std::string& text : texts) lines += fmt::format(" \"{}\"", without_controls(text));
  return lines + "\n";
}

bool has_whole_model(const Archive& archive) { return !archive.weights_only && archive.modules.contains("model"); }

std::pair<std::string, Json> descriptions_of(const std::filesystem::path& file) {
  const Archive archive = read_archive(file);
  Json json{{"format_version", format_version}, {"weights_only", archive.weights_only}, {"entries", Json::object()},
            {"aliases", archive.aliases},       {"modules", archive.modules},           {"writer", archive.writer}};
  std::string text = fmt::format("Format version {}{}\n", format_version, archive.weights_only ? ", weights only" : "");
  try {
    if (has_whole_model(archive)) describe_root(unpack_model(archive, "model"), json, text);
  } catch (const Error& error) {
    fail<FileError>("cannot load {}: {}", file.string(), error.what());
  }

  text += "\n";
  std::size_t internal = 0;
  for (const auto& [path, entry] : archive.entries) {
    const Array array = array_of(entry);
    json["entries"][path] = {{"type", name_of(array.type)}, {"shape", array.shape}};
    if (const auto* value = std::get_if<std::string>(entry.datum())) json["entries"][path]["text"] = *value;
    if (path.find("/.") == std::string::npos) {
      text += fmt::format("{}  {}\n", path, describe(entry));
    } else {
      ++internal;
    }
  }
  for (const auto& [alias, target] : archive.aliases) text += fmt::format("{}  is {}\n", alias, target);
  if (internal > 0) text += fmt::format("and {} entries of training state and settings; --json lists them\n", internal);
  return {without_controls(text + all_texts(archive), "\n"), std::move(json)};
}

}  // namespace

std::string describe_file(const std::filesystem::path& path) { return descriptions_of(path).first; }

std::string describe_file_as_json(const std::filesystem::path& path) { return dump_json(descriptions_of(path).second); }

bool holds_unfinished_run(const std::filesystem::path& path) {
  const Archive archive = read_archive(path);
  try {
    return has_whole_model(archive) && has_unfinished_run(unpack_model(archive, "model"));
  } catch (const Error& error) {
    fail<FileError>("cannot load {}: {}", path.string(), error.what());
  }
}

}  // namespace mixden
