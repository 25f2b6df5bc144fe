#pragma once

#include <array>
#include <deque>
#include <functional>
#include <nlohmann/json_fwd.hpp>
#include <unordered_map>

#include "state/store.hpp"

namespace mixden::detail {

/// Gives a module's JSON in a file, given a function that finds each parameter's path.
using Describer = std::function<nlohmann::json(const std::function<std::string(const Variable&)>& path_of)>;

struct Root {
  std::string path;
  const Module* module;
};

/// All that some modules hold, by path. The tree points into the modules, so it is valid until they change.
struct Tree {
  struct Member {
    Field field;
    bool is_setting;
    /// If set, the member keeps its value when a file has none for it.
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
  /// The first path of each Variable, and of each module's `identity()`.
  std::unordered_map<const void*, std::string> paths;
  std::vector<std::shared_ptr<Module>> temporaries;

  /// Every parameter that can be reached through a path, aliases included.
  PathMap<Parameter> reached_from(std::string_view path) const;
};

enum class Stores {
  entered,
  /// Stores are listed, but their entries are not.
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
  /// Defers a module that is only a view of others until they have been walked, so that it gets aliases and they keep
  /// the first paths. If this returns true, the module must return from `track`, which will be called again.
  bool postpone(const std::string& path);
  /// Sets the describer of the module at `path`. Call this from that module's `track`.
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
  /// For each path that has others below it, one of those, for error messages.
  std::unordered_map<std::string, std::string> parents_;
  PathMap<std::variant<Parameter, Module*>> found_;
  /// The modules that wait to be tracked: ordinary ones, then postponed ones, then stores.
  std::array<std::deque<std::string>, 3> queues_;
  std::size_t present_queue_ = 0;
};

Tree walk(const std::vector<Root>& roots, Stores stores);
/// Walks one module, with paths relative to it.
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
