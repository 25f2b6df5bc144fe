#pragma once

#include <set>
#include <string>

#include "core/json.hpp"
#include "mixden/layers.hpp"

namespace mixden::detail::keras {

/// One layer's entry in a model's JSON. It notes which settings were read, so that none is skipped in silence.
class Settings {
 public:
  Settings(const Json& entry, bool is_keras3);

  const Json& entry() const { return entry_; }
  const std::string& class_name() const { return class_name_; }
  const std::string& name() const { return name_; }
  bool is_keras3() const { return is_keras3_; }
  /// False for a user's class, even if it has the name of one of Keras's own.
  bool is_built_in() const { return is_built_in_; }
  /// Such as `layer "hidden" (Dense)`.
  std::string label() const;

  /// Null if it is absent.
  const Json& operator[](const std::string& key);
  int integer(const std::string& key) { return as_int((*this)[key], key); }
  double number(const std::string& key, double otherwise);
  bool flag(const std::string& key, bool otherwise);
  Activation activation(const std::string& key);
  Penalty penalty(const std::string& key);
  DType dtype();

  [[noreturn]] void refuse(const std::string& key) const;
  /// Refuses any setting that was not read, unless it is off or cannot matter to a layer that has its weights.
  void check_rest() const;

 private:
  const Json& entry_;
  const Json& config_;
  std::string class_name_;
  std::string name_;
  bool is_keras3_;
  bool is_built_in_;
  std::set<std::string> read_;
};

}  // namespace mixden::detail::keras
