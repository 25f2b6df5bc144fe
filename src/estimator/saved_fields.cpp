#include "estimator/saved_fields.hpp"

#include "core/fail.hpp"
#include "layers/model_data.hpp"
#include "state/path.hpp"

namespace mixden::detail {

void attach_json(Model& model, std::string_view entry, const Json& json) {
  model.body().entries.insert_or_assign(std::string(entry), Entry{dump_json(json), true});
}

std::optional<Json> attached_json(const Model& model, std::string_view entry, std::string_view what) {
  const std::string* text = find_datum<std::string>(model, entry);
  if (!text) return std::nullopt;
  return std::optional<Json>(std::in_place, parse_json(*text, what));
}

void FieldWriter::operator()(const char* key, double field) const { object[key] = number_to_json(field); }

void FieldWriter::operator()(const char* key, const std::optional<double>& field) const {
  object[key] = field ? number_to_json(*field) : Json();
}

void FieldWriter::operator()(const char* key, const std::string& field) const {
  object[key] = field.empty() ? "" : spell(field);
}

void FieldWriter::operator()(const char* key, const std::vector<std::string>& field) const {
  Json& list = object[key] = Json::array();
  for (const std::string& text : field) list.push_back(spell(text));
}

FieldReader::FieldReader(const Json& object, std::string_view what) : object_(object) {
  if (!object.is_object()) fail<DataError>("{} must be an object", what);
}

void FieldReader::keyword(const char* key, std::string& field) const {
  if (object_.contains(key)) field = as_string(object_[key], key);
}

void FieldReader::read(const Json& json, std::string_view key, std::optional<double>& field) {
  field = json.is_null() ? std::nullopt : std::optional(as_number(json, key));
}

void FieldReader::read(const Json& json, std::string_view key, std::string& field) {
  field = as_string(json, key);
  if (!field.empty()) field = unspell(field);
}

void FieldReader::read(const Json& json, std::string_view key, std::vector<std::string>& field) {
  field = as_strings(json, key);
  for (std::string& text : field) text = unspell(text);
}

}  // namespace mixden::detail
