#include "state/fill.hpp"

#include <algorithm>

#include "core/fail.hpp"
#include "graph/node.hpp"
#include "state/units.hpp"

namespace mixden {
namespace detail {
namespace {

bool is_neutral(const std::string& path, const Entry& units) {
  return units.parameter() &&
         std::ranges::all_of(units.parameter()->values(), [&](double value) { return value == neutral_units(path); });
}

/// Plans every change first, so that a failure changes nothing.
class Filling {
 public:
  Filling(const Archive& archive, const RestoreOptions& options) : archive_(archive), options_(options) {}

  /// Refuses a whole module if one of its decisive settings conflicts with the file's. Call this before any `add`.
  void compare(const std::string& path, const Tree::Member& setting) {
    const auto found = archive_.entries.find(source_of(path));
    if (found == archive_.entries.end() || describe(found->second) != describe({setting.field.value})) return;
    const std::string reason = setting.conflict(*found->second.datum());
    if (reason.empty()) return;
    const std::string& module = refused_.emplace_back(parent_path(path));
    report_.mismatched.push_back(fmt::format("{}: {}", module, reason));
    for (const auto& item : below(archive_.entries, source_of(module))) used_.emplace(item.first, module);
  }

  bool has_refused(const std::string& path) const {
    return std::ranges::any_of(refused_, [&](const std::string& module) { return is_within(path, module); });
  }

  void add(const std::string& path, const Parameter& parameter) {
    const Entry* entry = find(path, {parameter});
    if (!entry) return;
    changes_.emplace_back([&parameter, entry] {
      Variable& variable = parameter.variable();
      if (&variable != &entry->parameter()->variable()) variable.values.assign(entry->parameter()->variable().values);
      variable.pending = false;
      variable.is_fresh = entry->parameter()->variable().is_fresh;
    });
    report_.restored.push_back(path);
  }

  /// A head's units go with its kernel (see units.hpp), so call this after the parameters have been added.
  void add_units(const std::string& path, const Parameter& units) {
    const std::string kernel = join_path(parent_path(path), "kernel");
    if (std::ranges::find(report_.restored, kernel) == report_.restored.end()) {
      used_.emplace(source_of(path), path);
    } else if (archive_.entries.contains(source_of(path))) {
      add(path, units);
      std::erase(report_.restored, path);
    } else {
      changes_.emplace_back(
          [&units, value = neutral_units(path).value()] { Parameter(units).assign(std::vector(units.size(), value)); });
    }
  }

  void add(const std::string& path, const Tree::Member& member) {
    // A setting that a file lacks is newer than the file.
    if ((member.is_optional || member.is_setting) && !archive_.entries.contains(source_of(path))) return;
    const Field& field = member.field;
    const Entry* entry = find(path, {field.value});
    if (!entry) return;
    if (const auto* whole = std::get_if<std::int64_t>(entry->datum()); whole && field.fits && !field.fits(*whole)) {
      report_.mismatched.push_back(
          fmt::format("{}: {} in the file does not fit its type in the program", path, *whole));
      return;
    }
    changes_.emplace_back([&field, entry] { field.assign(*entry->datum()); });
    report_.restored.push_back(path);
  }

  /// What a store holds is keyed by the old paths and suits the old weights, so it moves only in a whole restore.
  void add(const std::string& path, Store& store) {
    const std::string source = source_of(path);
    for (const auto& item : below(archive_.entries, source)) used_.emplace(item.first, path);
    if (options_.partial || !options_.rename.empty()) return;
    changes_.emplace_back([&store, entries = archive_.entries_below(source)] { store.replace(entries); });
  }

  RestoreReport finish(const std::vector<std::string>& roots) {
    for (const auto& [path, entry] : archive_.entries) {
      const auto holds = [&, &full = path](const std::string& root) { return is_within(full, source_of(root)); };
      const bool is_spare =
          neutral_units(path) ? is_neutral(path, entry) : options_.partial && path.find("/.") != std::string::npos;
      if (!entry.is_setting && !used_.contains(path) && !is_spare && std::ranges::any_of(roots, holds))
        report_.extra.push_back(path);
    }
    if (report_.is_complete() || options_.partial) {
      for (const auto& change : changes_) change();
    } else {
      report_.restored.clear();
    }
    return report_;
  }

 private:
  /// The path in the archive that fills a path of the program, after renaming and aliases.
  std::string source_of(const std::string& path) const {
    const std::pair<std::string, std::string>* best = nullptr;
    for (const auto& pair : options_.rename) {
      if (is_within(path, pair.second) && (!best || pair.second.size() > best->second.size())) best = &pair;
    }
    return resolve(best ? join_path(best->first, relative_path(path, best->second)) : path, archive_.aliases);
  }

  const Entry* find(const std::string& path, const Entry& wanted) {
    const auto found = archive_.entries.find(source_of(path));
    if (found == archive_.entries.end()) {
      report_.missing.push_back(path);
      return nullptr;
    }
    const auto [user, is_first] = used_.emplace(found->first, path);
    if (describe(found->second) != describe(wanted)) {
      report_.mismatched.push_back(
          fmt::format("{}: {} in the file, {} in the program", path, describe(found->second), describe(wanted)));
    } else if (!is_first && !options_.partial) {
      report_.mismatched.push_back(
          fmt::format("{}: tied to {} in the file, but not in the program", path, user->second));
    } else {
      return &found->second;
    }
    return nullptr;
  }

  const Archive& archive_;
  const RestoreOptions& options_;
  /// For each entry of the archive that has been matched, its path in the program.
  std::unordered_map<std::string, std::string> used_;
  std::vector<std::string> refused_;
  std::vector<std::function<void()>> changes_;
  RestoreReport report_;
};

void append(std::string& text, std::string_view label, const std::vector<std::string>& paths) {
  for (const std::string& path : paths) text += fmt::format("\n  {} {}", label, path);
}

}  // namespace

RestoreReport fill(const Tree& tree, const std::vector<std::string>& roots, const Archive& archive,
                   const RestoreOptions& options, Settings settings) {
  for (const auto& [from, to] : options.rename) {
    const std::string source = resolve(from, archive.aliases);
    if (!archive.entries.contains(source) && !archive.modules.contains(source) &&
        below(archive.entries, source).empty()) {
      fail<ArgumentError>("cannot rename \"{}\": the file has no such path", from);
    }
    if (!tree.parameters.contains(to) && !tree.fields.contains(to) && below(tree.parameters, to).empty() &&
        below(tree.fields, to).empty()) {
      fail<ArgumentError>("cannot rename to \"{}\": the program has no such path", to);
    }
  }
  Filling filling(archive, options);
  const auto is_wanted = [&](const std::string& path) {
    return std::ranges::any_of(roots, [&](const std::string& root) { return is_within(path, root); }) &&
           !filling.has_refused(path);
  };
  for (const auto& [path, member] : tree.fields) {
    if (member.conflict && is_wanted(path)) filling.compare(path, member);
  }
  for (const auto& [path, parameter] : tree.parameters) {
    if (is_wanted(path) && !neutral_units(path)) filling.add(path, parameter);
  }
  for (const auto& [path, parameter] : tree.parameters) {
    if (is_wanted(path) && neutral_units(path)) filling.add_units(path, parameter);
  }
  if (archive.weights_only) return filling.finish(roots);
  for (const auto& [path, member] : tree.fields) {
    if (is_wanted(path) && (!member.is_setting || settings == Settings::filled)) filling.add(path, member);
  }
  for (const auto& [path, store] : tree.stores) {
    if (is_wanted(path)) filling.add(path, *store);
  }
  return filling.finish(roots);
}

void fill(Module& module, Entries entries, Settings settings, std::string_view what) {
  const RestoreReport report = fill(walk(module), {""}, {std::move(entries), {}, {}}, {}, settings);
  if (!report.is_complete()) fail<FileError>("{}:{}", what, differences(report));
}

std::string differences(const RestoreReport& report) {
  std::string text;
  append(text, "not in the file:", report.missing);
  append(text, "not in the program:", report.extra);
  append(text, "different:", report.mismatched);
  return text;
}

}  // namespace detail

std::string to_string(const RestoreReport& report) {
  return fmt::format("restored {} entries{}", report.restored.size(), detail::differences(report));
}

}  // namespace mixden
