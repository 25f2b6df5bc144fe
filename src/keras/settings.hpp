#pragma once

#include <initializer_list>
#include <map>
#include <string>

#include "keras/config.hpp"
#include "keras/file.hpp"
#include "mixden/parameter.hpp"

namespace mixden::detail::keras {

/// An entry's settings and the keyword arguments of its call. Each must be read by code that understands it:
/// `check_rest` refuses any other, unless it is null.
class Settings {
 public:
  Settings(const Entry& entry, Version version, const Json* keywords = nullptr);

  const Entry& entry() const { return entry_; }
  const std::string& name() const { return entry_.name(); }
  Version version() const { return version_; }
  bool is_keras3() const { return version_.is_keras3(); }

  bool has(const std::string& key) const { return items_.contains(key); }
  bool is_keyword(const std::string& key) const { return has(key) && items_.at(key).is_keyword; }
  /// A setting, which now counts as read. Null if it is absent.
  const Json& operator[](const std::string& key);
  /// Of a setting's names, which differ between versions, the one that is present, or else the first.
  std::string spelling(std::initializer_list<const char*> keys) const;

  int integer(const std::string& key) { return as_int((*this)[key], key); }
  double number(const std::string& key, double otherwise);
  bool flag(const std::string& key, bool otherwise);
  Penalty penalty(const std::string& key);
  DType dtype();
  /// Whether `dtype` is int32 or int64. Only an input and a cast may have those.
  bool has_integer_dtype();

  /// Accepts settings that cannot change a result.
  void ignore(std::initializer_list<const char*> keys);
  /// Refuses these settings unless they are null, false or 0.
  void expect_off(std::initializer_list<const char*> keys);

  [[noreturn]] void refuse(const std::string& key) const;
  void check_rest() const;

 private:
  struct Item {
    const Json* value;
    bool is_keyword;
    bool is_read = false;
  };

  Entry entry_;
  Version version_;
  std::map<std::string, Item> items_;
};

}  // namespace mixden::detail::keras
