#pragma once

#include <cstdint>
#include <variant>

#include "mixden/tracker.hpp"
#include "state/path.hpp"

namespace mixden::detail {

/// What lies at one path.
struct Entry {
  std::variant<Parameter, Datum> content;
  bool is_setting = false;

  const Parameter* parameter() const { return std::get_if<Parameter>(&content); }
  const Datum* datum() const { return std::get_if<Datum>(&content); }
};

using Entries = PathMap<Entry>;

/// Such as "float32[3, 2]" or "text".
std::string describe(const Entry& entry);

/// A buffer with a copy of a parameter's values.
Parameter copy_as_buffer(const Parameter& parameter);

/// Tracks entries under their own paths.
void track_entries(Tracker& tracker, Entries& entries);

/// State whose paths are not known in advance, such as an optimizer's slots. Restoring replaces all that it holds.
class Store final : public Module {
 public:
  Store() = default;
  /// A copy has values of its own.
  Store(const Store& other);
  Store& operator=(const Store& other);

  void track(Tracker& tracker) override;

  const Entries& entries() const { return entries_; }
  void put(const std::string& path, Entry entry);
  void replace(Entries entries);
  /// Changes whenever the entries do, so that pointers into them can be kept.
  std::uint64_t version() const { return version_; }

  /// The entry at a path, or null if there is none of this type.
  template <class T>
  const T* find(std::string_view path) const {
    const auto found = entries_.find(path);
    if (found == entries_.end()) return nullptr;
    if constexpr (std::same_as<T, Parameter>) {
      return found->second.parameter();
    } else {
      return std::get_if<T>(found->second.datum());
    }
  }

 private:
  Entries entries_;
  std::uint64_t version_ = 0;
};

}  // namespace mixden::detail
