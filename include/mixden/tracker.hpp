#pragma once

#include <concepts>
#include <cstdint>
#include <functional>
#include <memory>
#include <ranges>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <variant>
#include <vector>

#include "mixden/module.hpp"

namespace mixden {

namespace detail {

class Walker;

/// State that is not a tensor.
using Datum = std::variant<std::int64_t, double, std::string, std::vector<double>>;

/// Reads and writes one member.
struct Field {
  Datum value;
  std::function<void(const Datum&)> assign;
  /// Whether an integer fits the member's type. Empty for other members.
  std::function<bool(std::int64_t)> fits{};
};

template <class T>
concept Whole = std::integral<T> || std::is_enum_v<T>;

template <class T>
concept Nullable = requires(T& pointer) {
  *pointer;
  static_cast<bool>(pointer);
};

}  // namespace detail

/// Gives each of a module's members its path.
///
/// A member is a Parameter, a Module, a Generator, a number, an enum, a string or a `std::vector<double>`; or a
/// pointer, optional, sequence or map of members. Sequences use their index. A map's keys are strings, integers, enums
/// or pairs of those. In a path, each byte of a name other than a letter, a digit, `_`, `-` or an inner `.` is spelt
/// `%XX`, and the empty name is `%`. An enum, as a member or a key, is saved as its number.
class Tracker {
 public:
  /// Names a member. Saving throws ArgumentError if two members get the same path.
  template <class Key, class T>
  void operator()(const Key& key, T& member) {
    const std::size_t outer = prefix_.size();
    enter(key);
    add(member);
    prefix_.resize(outer);
  }

  /// A number, text or list that the program chooses. The value is saved, but `restore` does not overwrite it.
  template <class T>
  void setting(std::string_view name, T& member) {
    is_setting_ = true;
    (*this)(name, member);
    is_setting_ = false;
  }

  /// Records what kind of module this is, for whoever reads the file.
  void label(const std::string& kind);

  /// \cond
  // Names a module that was created inside `track`, and keeps it alive while the walk's result lives.
  void temporary(std::string_view name, std::shared_ptr<Module> module);

  Tracker(detail::Walker& walker, std::string prefix) : walker_(walker), prefix_(std::move(prefix)) {}
  detail::Walker& walker() const { return walker_; }
  const std::string& prefix() const { return prefix_; }
  /// \endcond

 private:
  void enter(std::string_view name);

  template <detail::Whole Key>
  void enter(Key key) {
    if constexpr (std::is_enum_v<Key>) {
      enter(static_cast<std::underlying_type_t<Key>>(key));
    } else {
      enter(std::to_string(key));
    }
  }

  template <class First, class Second>
  void enter(const std::pair<First, Second>& key) {
    enter(key.first);
    enter(key.second);
  }

  void add_parameter(const Parameter& parameter);
  void add_module(Module& module);
  void add_field(detail::Field field);

  template <class Stored, class T>
  static detail::Field field_of(T& member) {
    return {static_cast<Stored>(member),
            [&member](const detail::Datum& value) { member = static_cast<T>(std::get<Stored>(value)); }};
  }

  template <class T>
  void add(T& member) {
    if constexpr (std::derived_from<T, Parameter>) {
      add_parameter(member);
    } else if constexpr (std::derived_from<T, Module>) {
      add_module(member);
    } else if constexpr (std::same_as<T, Generator>) {
      (*this)("seed", member.seed);
      (*this)("counter", member.counter);
    } else if constexpr (detail::Whole<T>) {
      detail::Field field = field_of<std::int64_t>(member);
      field.fits = [](std::int64_t value) { return static_cast<std::int64_t>(static_cast<T>(value)) == value; };
      add_field(std::move(field));
    } else if constexpr (concepts::Real<T>) {
      add_field(field_of<double>(member));
    } else if constexpr (std::same_as<T, std::string> || std::same_as<T, std::vector<double>>) {
      add_field(field_of<T>(member));
    } else if constexpr (requires { typename T::mapped_type; }) {
      for (auto& [key, value] : member) (*this)(key, value);
    } else if constexpr (std::ranges::range<T>) {
      std::size_t index = 0;
      for (auto& element : member) (*this)(index++, element);
    } else if constexpr (requires { member.lock(); }) {
      if (const auto locked = member.lock()) add(*locked);
    } else {
      static_assert(detail::Nullable<T>, "mixden cannot track a member of this type; derive it from Module");
      if (member) add(*member);
    }
  }

  detail::Walker& walker_;
  std::string prefix_;
  bool is_setting_ = false;
};

}  // namespace mixden
