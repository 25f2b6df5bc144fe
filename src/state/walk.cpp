#include "state/walk.hpp"

#include <algorithm>
#include <set>

#include "core/fail.hpp"
#include "core/json.hpp"
#include "core/text.hpp"
#include "graph/node.hpp"

namespace mixden {
namespace detail {

void Walker::walk(const std::vector<Root>& roots, Stores stores) {
  stores_ = stores;
  // `track` only names members; it takes them as references so that restoring can use the same function.
  for (const Root& root : roots) add_module(root.path, const_cast<Module&>(*root.module));
  settle();
  for (;;) {
    present_queue_ = std::ranges::find_if(queues_, [](const auto& queue) { return !queue.empty(); }) - queues_.begin();
    if (present_queue_ == queues_.size()) return;
    std::deque<std::string>& queue = queues_[present_queue_];
    Tracker tracker(*this, std::move(queue.front()));
    queue.pop_front();
    tree_.modules.at(tracker.prefix()).module->track(tracker);
    settle();
  }
}

bool Walker::postpone(const std::string& path) {
  if (present_queue_ == 0) queues_[1].push_back(path);
  return present_queue_ == 0;
}

void Walker::claim(const std::string& path, bool is_leaf) {
  if (path.size() > max_path_bytes)
    fail<ArgumentError>("the path \"{}…\" is longer than {} bytes", leading_bytes(path, 80), max_path_bytes);
  if (!claimed_.emplace(path, is_leaf).second) fail<ArgumentError>("two entries have the path \"{}\"", path);
  if (const auto child = parents_.find(path); child != parents_.end()) {
    fail<ArgumentError>("\"{}\" is the path of an entry, and also begins the path \"{}\"", path, child->second);
  }
  for (std::string parent(parent_path(path)); !parent.empty(); parent = parent_path(parent)) {
    if (const auto other = claimed_.find(parent); other != claimed_.end()) {
      if (!other->second && !found_.contains(parent)) break;
      fail<ArgumentError>("\"{}\" is the path of an entry, and also begins the path \"{}\"", parent, path);
    }
    parents_.emplace(parent, path);
  }
}

void Walker::add_parameter(const std::string& path, const Parameter& parameter) {
  claim(path, true);
  found_.emplace(path, parameter);
}

void Walker::add_module(const std::string& path, Module& module) {
  claim(path, false);
  found_.emplace(path, &module);
}

void Walker::add_field(const std::string& path, Field field, bool is_setting) {
  claim(path, true);
  tree_.fields.emplace(path, Tree::Member{std::move(field), is_setting});
}

void Walker::settle() {
  for (const auto& [path, found] : found_) {
    const Parameter* parameter = std::get_if<Parameter>(&found);
    Module* module = parameter ? nullptr : std::get<Module*>(found);
    const auto [first, is_new] = tree_.paths.emplace(parameter ? &parameter->variable() : module->identity(), path);
    if (!is_new) {
      tree_.aliases.emplace(path, first->second);
    } else if (parameter) {
      tree_.parameters.emplace(path, *parameter);
    } else if (auto* store = dynamic_cast<Store*>(module)) {
      tree_.modules.emplace(path, Tree::Branch{module});
      tree_.stores.emplace(path, store);
      if (enters_stores()) queues_[2].push_back(path);
    } else {
      tree_.modules.emplace(path, Tree::Branch{module});
      queues_[0].push_back(path);
    }
  }
  found_.clear();
}

Tree walk(const std::vector<Root>& roots, Stores stores) {
  Walker walker;
  walker.walk(roots, stores);
  return std::move(walker.tree());
}

PathMap<Parameter> Tree::reached_from(std::string_view path) const {
  PathMap<Parameter> reached;
  std::vector<std::string> open{resolve(path, aliases)};
  std::set<std::string> seen{open[0]};
  while (!open.empty()) {
    const std::string prefix = std::move(open.back());
    open.pop_back();
    if (const auto found = parameters.find(prefix); found != parameters.end()) reached.insert(*found);
    for (const auto& item : below(parameters, prefix)) reached.insert(item);
    for (const auto& [alias, target] : below(aliases, prefix)) {
      if (seen.insert(target).second) open.push_back(target);
    }
  }
  return reached;
}

}  // namespace detail

void Tracker::enter(std::string_view name) { prefix_ = detail::join_path(prefix_, detail::spell(name)); }
void Tracker::add_module(Module& module) { walker_.add_module(prefix_, module); }
void Tracker::add_field(detail::Field field) { walker_.add_field(prefix_, std::move(field), is_setting_); }

void Tracker::add_parameter(const Parameter& parameter) {
  if (parameter.defined()) walker_.add_parameter(prefix_, parameter);
}

void Tracker::label(const std::string& kind) {
  walker_.describe(prefix_, [kind](const auto&) { return detail::Json{{"kind", kind}}; });
}

void Tracker::temporary(std::string_view name, std::shared_ptr<Module> module) {
  (*this)(name, module);
  walker_.tree().temporaries.push_back(std::move(module));
}

}  // namespace mixden
