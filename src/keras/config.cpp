#include "keras/config.hpp"

#include <algorithm>
#include <array>

#include "core/fail.hpp"
#include "core/text.hpp"

namespace mixden::detail::keras {
namespace {

std::string as_strict_json(std::string_view text) {
  using Spelling = std::pair<std::string_view, std::string_view>;
  constexpr std::array<Spelling, 3> spellings{{{"NaN", "\"nan\""}, {"Infinity", "\"inf\""}, {"-Infinity", "\"-inf\""}}};
  std::string result;
  for (bool quoted = false; !text.empty();) {
    const auto word = std::ranges::find_if(spellings, [&](const Spelling& s) { return text.starts_with(s.first); });
    if (!quoted && word != spellings.end()) {
      result += word->second;
      text.remove_prefix(word->first.size());
      continue;
    }
    quoted ^= text[0] == '"';
    const std::string_view taken = text.substr(0, text[0] == '\\' ? 2 : 1);
    result += taken;
    text.remove_prefix(taken.size());
  }
  return result;
}

bool has_sorted_keys(const nlohmann::ordered_json& json) {
  if (!json.is_structured()) return true;
  std::vector<std::string> keys;
  for (auto item = json.begin(); json.is_object() && item != json.end(); ++item) keys.push_back(item.key());
  return std::ranges::is_sorted(keys) && std::all_of(json.begin(), json.end(), has_sorted_keys);
}

}  // namespace

Json parse_config(std::string_view text) { return parse_json(as_strict_json(text), "the model's configuration"); }

bool is_written_sorted(std::string_view text, const std::string& key) {
  return has_sorted_keys(nlohmann::ordered_json::parse(as_strict_json(text)).at("config").at(key));
}

bool has_class(const Json& json, std::string_view name) {
  return json.contains("class_name") && json["class_name"].is_string() &&
         json["class_name"].get_ref<const std::string&>() == name;
}

bool same_settings(const Json& a, const Json& b) {
  if (!a.is_object() || !b.is_object()) return a == b;
  // Keras gives this number to some mentions of an object that it writes twice, and not to others.
  const std::string mark = "shared_object_id";
  for (const auto& [key, value] : a.items()) {
    if (key != mark && !(b.contains(key) && same_settings(value, b[key]))) return false;
  }
  return a.size() - a.count(mark) == b.size() - b.count(mark);
}

Entry::Entry(const Json& json)
    : json_(&json), class_name_(as_string(member(json, "class_name", "a layer"), "a layer's class_name")) {
  if (json.contains("module")) {
    const std::string module = json["module"].is_string() ? json["module"].get<std::string>() : "";
    const std::string package = module.substr(0, module.find('.'));
    is_built_in_ = package == "keras" || package == "tf_keras";
  }
  // A registered class is spelt "package>Class".
  if (const std::size_t mark = class_name_.find('>'); mark != std::string::npos) {
    class_name_.erase(0, mark + 1);
    is_built_in_ = false;
  }
  const Json& settings = member(json, "config", "a layer");
  const Json& named = json.contains("name") ? json : settings;
  if (named.contains("name")) name_ = as_string(named["name"], "a layer's name");
}

std::vector<Entry> Entry::layers() const {
  // Before Keras 2.2.3, the configuration of a Sequential was the list itself.
  const Json& list = as_array(config().is_array() ? config() : member(config(), "layers", "the model"), "layers");
  return {list.begin(), list.end()};
}

std::string Entry::label() const { return fmt::format("layer \"{}\" ({})", printable(name_), printable(class_name_)); }

}  // namespace mixden::detail::keras
