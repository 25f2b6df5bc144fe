#pragma once

#include <array>
#include <deque>
#include <functional>
#include <nlohmann/json_fwd.hpp>
#include <unordered_map>

#include "state/store.hpp"

namespace mixden::detail {

/// What a module says of itself in a file, given the path of each parameter.
using Describer = std::function<nlohmann::json(const std::function<std::string(const Variable&)>& path_of)>;

struct Root {
  std::string path;
  const Module* module;
};

/// All that some modules hold, by path. It points into them, so it is valid until they change.
struct Tree {
  struct Member {
    Field field;
    bool is_setting;
    /// If so, it keeps its value when a file has none for it.
    bool is_optional = false;
    /// For a setting that the module's state depends on: given the saved value, why that state cannot serve, or "".
    std::function<std::string(const Datum& saved)> conflict{};
  };
  struct Branch {
    Module* module;
    Describer describe{};
  };

  PathMap<Parameter> parameters;
  PathMap<Member> fields;
  PathMap<Branch> modules;
  /// From a further path of a parameter or module to its first.
  PathMap<std::string> aliases;
  PathMap<Store*> stores;
  std::unordered_map<const void*, std::string> paths;
  std::vector<std::shared_ptr<Module>> temporaries;

  /// Every parameter that can be reached through a path, aliases included.
  PathMap<Parameter> reached_from(std::string_view path) const;
};

enum class Stores {
  entered,
  /// They are listed, but not what they hold.
  closed
};

/// Goes breadth first and in the order of the paths, so the result does not depend on the order of declarations,
/// on addresses, or on a hash table's order. Stores come last, so that they hold only aliases of a model's own.
class Walker {
 public:
  /// Adds roots. What earlier calls reached keeps its path.
  void walk(const std::vector<Root>& roots, Stores stores);
  Tree& tree() { return tree_; }
  bool enters_stores() const { return stores_ == Stores::entered; }

  void add_parameter(const std::string& path, const Parameter& parameter);
  void add_module(const std::string& path, Module& module);
  void add_field(const std::string& path, Field field, bool is_setting);
  /// Lets a module that only offers a view of others wait for them, so that it holds aliases. If true, it will be
  /// tracked again.
  bool postpone(const std::string& path);
  /// For the module at `path`, while it is tracked.
  void describe(const std::string& path, Describer describer) {
    tree_.modules.at(path).describe = std::move(describer);
  }

 private:
  void claim(const std::string& path, bool is_leaf);
  void settle();

  Stores stores_ = Stores::closed;
  Tree tree_;
  /// For each path in use, whether nothing may lie below it.
  std::unordered_map<std::string, bool> claimed_;
  /// Paths that have something below them.
  std::unordered_map<std::string, std::string> parents_;
  PathMap<std::variant<Parameter, Module*>> found_;
  /// Modules, then those that postponed, then stores.
  std::array<std::deque<std::string>, 3> queues_;
  std::size_t present_queue_ = 0;
};

Tree walk(const std::vector<Root>& roots, Stores stores);
/// With paths from the module itself.
inline Tree walk(const Module& module, Stores stores = Stores::closed) { return walk({{"", &module}}, stores); }

/// Tracks a number, text or list that the files of earlier releases lack.
template <class T>
void track_optional(Tracker& tracker, std::string_view name, T& member) {
  tracker(name, member);
  tracker.walker().tree().fields.at(join_path(tracker.prefix(), spell(name))).is_optional = true;
}

/// Tracks a setting that decides what the module's state means. Where `conflict` objects to a file's value, none of the
/// module is restored.
template <class T>
void track_decisive(Tracker& tracker, std::string_view name, T& member,
                    std::function<std::string(const Datum& saved)> conflict) {
  tracker.setting(name, member);
  tracker.walker().tree().fields.at(join_path(tracker.prefix(), spell(name))).conflict = std::move(conflict);
}

/// Runs the initializers that have not run yet.
void initialize_pending(const Tree& tree, std::uint64_t seed);

}  // namespace mixden::detail
