#include "keras/settings.hpp"

#include "core/text.hpp"

namespace mixden::detail::keras {

Settings::Settings(const Entry& entry, Version version, const Json* keywords) : entry_(entry), version_(version) {
  const Json& config = entry.config();
  if (!config.is_object() && !entry.is("Sequential")) fail<DataError>("its config is not an object");
  for (const Json* object : {&config, keywords}) {
    if (!object || !object->is_object()) continue;
    for (const auto& [key, value] : object->items()) {
      // The weights come from the file, so how they began does not matter.
      if (key == "name" || key.ends_with("_initializer")) continue;
      if (has(key) && key != "dtype") fail<DataError>("{} is both a setting and an argument", printable(key));
      items_.insert_or_assign(key, Item{&value, object == keywords});
    }
  }
}

const Json& Settings::operator[](const std::string& key) {
  static const Json absent;
  const auto found = items_.find(key);
  if (found == items_.end()) return absent;
  found->second.is_read = true;
  return *found->second.value;
}

std::string Settings::spelling(std::initializer_list<const char*> keys) const {
  for (const char* key : keys) {
    if (has(key)) return key;
  }
  return *keys.begin();
}

double Settings::number(const std::string& key, double otherwise) {
  const Json& value = (*this)[key];
  return value.is_null() ? otherwise : as_number(value, key);
}

bool Settings::flag(const std::string& key, bool otherwise) {
  const Json& value = (*this)[key];
  return value.is_null() ? otherwise : as_bool(value, key);
}

Penalty Settings::penalty(const std::string& key) {
  const Json& value = (*this)[key];
  if (value.is_null()) return {};
  if (!value.contains("class_name")) refuse(key);
  const Entry regularizer(value);
  if (!regularizer.is("L1") && !regularizer.is("L2") && !regularizer.is("L1L2")) refuse(key);
  Settings inner(regularizer, version_);
  const Penalty result{inner.number("l1", 0), inner.number("l2", 0)};
  inner.check_rest();
  return result;
}

DType Settings::dtype() {
  const Json* policy = &(*this)["dtype"];
  if (policy->is_object()) policy = &member(member(*policy, "config", "dtype"), "name", "dtype");
  if (!policy->is_null() && *policy != "float32" && *policy != "float64")
    fail<DataError>("the setting dtype = {} is not supported", printable(dump_json(*policy)));
  return *policy == "float64" ? float64 : float32;
}

bool Settings::has_integer_dtype() {
  const Json& name = (*this)["dtype"];
  return name == "int32" || name == "int64";
}

void Settings::ignore(std::initializer_list<const char*> keys) {
  for (const char* key : keys) (*this)[key];
}

void Settings::expect_off(std::initializer_list<const char*> keys) {
  for (const char* key : keys) {
    const Json& value = (*this)[key];
    if (!value.is_null() && value != false && value != 0) refuse(key);
  }
}

void Settings::refuse(const std::string& key) const {
  const auto found = items_.find(key);
  if (found == items_.end()) fail<DataError>("it is not supported without the setting {}", key);
  fail<DataError>("the {} {} = {} is not supported", found->second.is_keyword ? "argument" : "setting", printable(key),
                  printable(dump_json(*found->second.value)));
}

void Settings::check_rest() const {
  for (const auto& [key, item] : items_) {
    if (!item.is_read && !item.value->is_null()) refuse(key);
  }
}

}  // namespace mixden::detail::keras
