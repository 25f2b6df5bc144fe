// Brings the files of earlier releases up to date as they are read.
#include <algorithm>
#include <array>

#include "checkpoint/archive_file.hpp"

namespace mixden::detail {
namespace {

/// A callback of release 1.0.0 that saved where it writes.
struct Writer {
  std::string_view kind;
  std::string_view place;
  /// Within `.training` a callback has no kind, so it is known by the names of its entries.
  std::string_view entries;
};

constexpr std::array writers{
    Writer{"checkpoint", "path", "best best_only every_steps keep_last kept monitor path saved_step "},
    Writer{"csv_logger", "path", "path "},
    Writer{"tensorboard", "folder", "every_steps folder last_step last_tags last_values "}};

bool is_local_path(const Archive& archive, const std::string& path) {
  const std::string owner(parent_path(path));
  return std::ranges::any_of(writers, [&](const Writer& writer) {
    if (path != join_path(owner, writer.place)) return false;
    if (const auto module = archive.modules.find(owner); module != archive.modules.end())
      return module->second.contains("kind") && module->second["kind"] == writer.kind;
    std::string names;
    for (const auto& item : below(archive.entries, owner)) names += relative_path(item.first, owner) + " ";
    return parent_path(owner).ends_with("/.training/callbacks") && names == writer.entries;
  });
}

}  // namespace

Archive read_migrated(const std::filesystem::path& path) {
  Archive archive = read_archive(path);
  // Release 1.0.0 saved the local paths that callbacks wrote to. Saving again must not pass those on.
  std::vector<std::string> local_paths;
  for (const auto& [name, entry] : archive.entries) {
    if (entry.is_setting && is_local_path(archive, name)) local_paths.push_back(name);
  }
  for (const std::string& name : local_paths) archive.entries.erase(name);
  return archive;
}

}  // namespace mixden::detail
