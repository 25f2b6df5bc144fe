#include "mixden/checkpoint.hpp"

#include <algorithm>

#include "checkpoint/archive_file.hpp"
#include "layers/model_archive.hpp"
#include "state/fill.hpp"

namespace mixden {

using namespace detail;

namespace {

template <class List>
std::vector<Root> roots_of(const List& list) {
  if (list.empty()) fail<ArgumentError>("there must be at least one module to save or restore");
  std::vector<Root> roots;
  roots.reserve(list.size());
  for (const auto& [name, module] : list) roots.push_back({spell(name), &module.get()});
  return roots;
}

}  // namespace

void save(const std::filesystem::path& path, const Module& module) { save(path, {{"model", module}}); }

void save(const std::filesystem::path& path, const Roots& roots) { write_archive(path, pack(roots_of(roots))); }

void save_weights(const std::filesystem::path& path, const Module& module) {
  write_archive(path, pack({{"model", &module}}, true));
}

Model load(const std::filesystem::path& path, const std::string& root) {
  const Archive archive = read_migrated(path);
  try {
    return unpack_model(archive, spell(root));
  } catch (const DataError& error) {
    fail<FileError>("cannot load {}: {}", path.string(), error.what());
  }
}

RestoreReport restore(const std::filesystem::path& path, Module& module, const RestoreOptions& options) {
  return restore(path, {{"model", module}}, options);
}

RestoreReport restore(const std::filesystem::path& path, const MutableRoots& roots, const RestoreOptions& options) {
  const Archive archive = read_migrated(path);
  const std::vector<Root> targets = roots_of(roots);
  std::vector<std::string> names(targets.size());
  std::ranges::transform(targets, names.begin(), &Root::path);
  RestoreReport report = fill(walk(targets, Stores::closed), names, archive, options);
  if (!report.is_complete() && !options.partial) {
    fail<FileError>("cannot restore from {}, and nothing was changed:{}", path.string(), differences(report));
  }
  return report;
}

}  // namespace mixden
