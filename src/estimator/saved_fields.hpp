#pragma once

#include <optional>

#include "core/json.hpp"
#include "mixden/model.hpp"

// What an estimator keeps in its model, as JSON.
namespace mixden::detail {

/// The entry that makes a model a forecaster.
inline constexpr std::string_view forecaster_entry = ".forecaster";

void attach_json(Model& model, std::string_view entry, const Json& json);
/// Absent if the model has no such entry. `what` names it in errors.
std::optional<Json> attached_json(const Model& model, std::string_view entry, std::string_view what);

/// Writes fields as members of a JSON object. A user's texts may be any bytes and JSON takes only UTF-8, so they are
/// escaped by `spell`.
struct FieldWriter {
  template <class T>
  void operator()(const char* key, const T& field) const {
    object[key] = field;
  }
  void operator()(const char* key, double field) const;
  void operator()(const char* key, const std::optional<double>& field) const;
  void operator()(const char* key, const std::string& field) const;
  void operator()(const char* key, const std::vector<std::string>& field) const;
  /// For a text in the library's own words, which needs no escaping.
  void keyword(const char* key, const std::string& field) const { object[key] = field; }

  Json& object;
};

/// A field whose key is absent keeps its value, so that a file from before the field existed still loads. Throws
/// DataError for a member of the wrong type.
class FieldReader {
 public:
  FieldReader(const Json& object, std::string_view what);

  template <class T>
  void operator()(const char* key, T& field) const {
    if (const auto found = object_.find(key); found != object_.end()) read(*found, key, field);
  }
  void keyword(const char* key, std::string& field) const;

 private:
  static void read(const Json& json, std::string_view key, bool& field) { field = as_bool(json, key); }
  static void read(const Json& json, std::string_view key, int& field) { field = as_int(json, key); }
  static void read(const Json& json, std::string_view key, std::uint64_t& field) { field = as_unsigned(json, key); }
  static void read(const Json& json, std::string_view key, double& field) { field = as_number(json, key); }
  static void read(const Json& json, std::string_view key, std::vector<int>& field) { field = as_ints(json, key); }
  static void read(const Json& json, std::string_view key, std::optional<double>& field);
  static void read(const Json& json, std::string_view key, std::string& field);
  static void read(const Json& json, std::string_view key, std::vector<std::string>& field);

  const Json& object_;
};

}  // namespace mixden::detail
