#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "core/json.hpp"

// The JSON in which Keras describes a model.
namespace mixden::detail::keras {

/// Python's `NaN` and `Infinity` become the strings that `as_number` reads.
Json parse_config(std::string_view text);

/// Whether the dicts in the model's `input_layers` or `output_layers` were written in alphabetical order. A `Json`
/// sorts its keys, so this takes the text, which must have passed `parse_config`.
bool is_written_sorted(std::string_view text, const std::string& key);

/// Whether the JSON is an object with that `class_name`.
bool has_class(const Json& json, std::string_view name);

/// Whether two layers have the same settings.
bool same_settings(const Json& a, const Json& b);

/// A layer, model or operation in the configuration, which must outlive the entry.
class Entry {
 public:
  explicit Entry(const Json& json);

  const Json& json() const { return *json_; }
  const Json& config() const { return json_->at("config"); }
  const std::string& class_name() const { return class_name_; }
  const std::string& name() const { return name_; }
  /// False for a user's class, even if it has the name of one of Keras's own.
  bool is_built_in() const { return is_built_in_; }
  bool is(std::string_view built_in_class) const { return is_built_in_ && class_name_ == built_in_class; }
  bool is_model() const { return is("Sequential") || is("Functional") || is("Model"); }
  /// A model's layers, in Keras's order.
  std::vector<Entry> layers() const;
  /// Such as `layer "hidden" (Dense)`.
  std::string label() const;

 private:
  const Json* json_;
  std::string class_name_;
  std::string name_;
  bool is_built_in_ = true;
};

}  // namespace mixden::detail::keras
