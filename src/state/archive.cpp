#include "state/archive.hpp"

#include <algorithm>

#include "core/fail.hpp"
#include "graph/node.hpp"

namespace mixden::detail {

Entries Archive::entries_below(const std::string& path) const {
  Entries result;
  for (const auto& [full, entry] : below(entries, path)) result.emplace(relative_path(full, path), entry);
  for (const auto& [alias, target] : below(aliases, path)) {
    if (const auto found = entries.find(target); found != entries.end())
      result.emplace(relative_path(alias, path), found->second);
  }
  return result;
}

Entries entries_below(const Tree& tree, const std::string& path) {
  Entries entries;
  for (const auto& [full, parameter] : below(tree.parameters, path))
    entries.emplace(relative_path(full, path), Entry{parameter});
  for (const auto& [full, member] : below(tree.fields, path)) {
    entries.emplace(relative_path(full, path), Entry{member.field.value, member.is_setting});
  }
  return entries;
}

Archive pack(const std::vector<Root>& roots, bool weights_only) {
  Tree tree = walk(roots, weights_only ? Stores::closed : Stores::entered);
  for (const Root& root : roots) {
    const bool pending = std::ranges::any_of(below(tree.parameters, root.path),
                                             [](const auto& item) { return item.second.variable().pending; });
    if (pending) initialize_pending(walk(*root.module), 0);
  }
  if (weights_only) tree.fields.clear();
  Archive archive{
      .entries = entries_below(tree, ""), .aliases = tree.aliases, .modules = {}, .weights_only = weights_only};
  for (const auto& [path, branch] : tree.modules) {
    const auto path_of = [&, &owner = path](const Variable& variable) {
      const auto found = tree.paths.find(&variable);
      if (found != tree.paths.end()) return found->second;
      fail<ArgumentError>("\"{}\" uses a parameter of shape {} that has no path", owner, to_string(variable.shape));
    };
    archive.modules.emplace(path, branch.describe && !weights_only ? branch.describe(path_of) : Json::object());
    if (tree.stores.contains(path)) archive.modules[path]["store"] = true;
  }
  return archive;
}

void detach(Archive& archive) {
  for (auto& [path, entry] : archive.entries) {
    if (!entry.parameter()) continue;
    const Variable& old = entry.parameter()->variable();
    entry.content = Parameter(std::make_shared<Variable>(Variable{.shape = old.shape,
                                                                  .values = old.values.copy(),
                                                                  .penalty = old.penalty,
                                                                  .frozen = old.frozen,
                                                                  .is_buffer = old.is_buffer,
                                                                  .is_fresh = old.is_fresh}));
  }
}

}  // namespace mixden::detail
