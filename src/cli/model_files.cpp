#include "cli/model_files.hpp"

#include <cstdlib>

#include "cli/hdf5_watch.hpp"
#include "cli/output.hpp"
#include "core/fail.hpp"
#include "core/files.hpp"
#include "mixden/inspect.hpp"

namespace mixden::cli {

using namespace detail;
namespace fs = std::filesystem;

namespace {

/// Why the file must stay, or nothing.
std::string reason_to_keep(const fs::path& path, bool resumed) {
  if (!holds_anything(path)) return "";
  try {
    const Hdf5Watch watch(path);
    if (!holds_unfinished_run(path) || resumed) return "";
  } catch (const Error& error) {
    return fmt::format("it is not a mixden model ({}). Delete it, or name another file", error.what());
  }
  return fmt::format("it holds an unfinished run. To go on, give --checkpoint {} --resume; to start anew, delete it",
                     path.string());
}

}  // namespace

bool holds_anything(const fs::path& path) {
  std::error_code absent;
  return !fs::is_empty(path, absent) && !absent;
}

void check_expendable(const fs::path& path, bool resumed) {
  if (const std::string reason = reason_to_keep(path, resumed); !reason.empty())
    fail<FileError>("will not replace {}: {}", path.string(), reason);
}

fs::path interruption_file(const std::string& output) {
  fs::path path = output + ".interrupted";
  for (int number = 2; !reason_to_keep(path, false).empty(); ++number)
    path = fmt::format("{}.interrupted-{}", output, number);
  return path;
}

fs::path save_somewhere(const fs::path& path, std::string_view what, const std::function<void(const fs::path&)>& save) {
  std::string reason;
  try {
    save(path);
    return path;
  } catch (const FileError& error) {
    reason = error.what();
  }
  std::error_code ignored;
  for (const fs::path& folder :
       {fs::absolute(path, ignored).parent_path(), fs::current_path(ignored), fs::temp_directory_path(ignored)}) {
    constexpr std::string_view suffix = ".h5";
    std::string spare = folder / fmt::format("mixden-rescued-XXXXXX{}", suffix);
    if (File(mkstemps(spare.data(), static_cast<int>(suffix.size())), spare).descriptor() < 0) continue;
    try {
      save(spare);
      tell(fmt::format("mixden: {}\nThe {} is saved in {} instead.", reason, what, spare));
      return spare;
    } catch (const FileError&) {
      fs::remove(spare, ignored);
    }
  }
  fail<FileError>("{}; nor can the current or the temporary folder take the {}", reason, what);
}

}  // namespace mixden::cli
