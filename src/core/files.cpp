#include "core/files.hpp"

#include <fcntl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <random>
#include <system_error>

#include "core/fail.hpp"

namespace mixden::detail {
namespace {

namespace fs = std::filesystem;

[[noreturn]] void cannot(std::string_view action, const fs::path& path, int error = errno) {
  fail<FileError>("cannot {} {}: {}", action, path.string(), std::generic_category().message(error));
}

/// The file that a path leads to, which need not exist. Writing there replaces a link's target and keeps the link.
fs::path followed(const fs::path& path) {
  std::error_code error;
  fs::path target = fs::weakly_canonical(fs::absolute(path, error), error);
  // weakly_canonical stops at a link whose target does not exist yet, and refuses a circle of links.
  for (std::error_code absent; !error && fs::is_symlink(target, absent);)
    target = fs::weakly_canonical(target.parent_path() / fs::read_symlink(target), error);
  if (error) cannot("write", path, error.value());
  return target;
}

/// Only root may give a file away. If even the group cannot be kept, the new group gets no more rights than all others
/// had.
void copy_rights(const struct stat& old, int descriptor) {
  const bool keeps_group =
      fchown(descriptor, old.st_uid, old.st_gid) == 0 || fchown(descriptor, static_cast<uid_t>(-1), old.st_gid) == 0;
  const mode_t others_as_group = (old.st_mode & 0007U) << 3U;
  fchmod(descriptor, old.st_mode & (keeps_group ? 0777U : 0707U | others_as_group));
}

/// Why a file that exists cannot be replaced by renaming another onto it, or nothing.
std::string_view obstacle(const fs::path& target) {
  struct statx old{};
  struct stat folder{};
  if (statx(AT_FDCWD, target.c_str(), 0, STATX_BASIC_STATS, &old) != 0) return "";
  if (!S_ISREG(old.stx_mode)) return "it is not a regular file";
  // The mode is checked as well, since `access` allows root everything.
  if ((old.stx_mode & 0222U) == 0 || access(target.c_str(), W_OK) != 0) return "it is read-only";
  if ((old.stx_attributes & STATX_ATTR_MOUNT_ROOT) != 0) return "it is a mount point; mount its folder instead";
  const bool is_sticky = stat(target.parent_path().c_str(), &folder) == 0 && (folder.st_mode & S_ISVTX) != 0;
  if (const uid_t user = geteuid(); is_sticky && user != 0 && user != old.stx_uid && user != folder.st_uid)
    return "it is another user's, in a folder where only its owner may replace it";
  return "";
}

}  // namespace

File::File(const fs::path& path, int flags) : descriptor_(open(path.c_str(), flags | O_CLOEXEC, 0666)), name_(path) {
  if (descriptor_ < 0) cannot((flags & O_ACCMODE) == O_RDONLY ? "read" : "write", path);
}

File& File::operator=(File&& other) noexcept {
  std::swap(descriptor_, other.descriptor_);
  std::swap(name_, other.name_);
  return *this;
}

File::~File() {
  if (descriptor_ >= 0) close(descriptor_);
}

void File::write(std::string_view bytes) const {
  while (!bytes.empty()) {
    const ssize_t written = ::write(descriptor_, bytes.data(), bytes.size());
    if (written < 0 && errno != EINTR) cannot("write", name_);
    if (written > 0) bytes.remove_prefix(written);
  }
}

// EINVAL comes from file systems that have no such operation for folders.
void File::sync() const {
  if (fsync(descriptor_) != 0 && errno != EINVAL) cannot("write", name_);
}

std::string read_all(const fs::path& path, std::size_t enough) {
  const File file = path == "-" ? File(dup(STDIN_FILENO), path) : File(path, O_RDONLY);
  std::string content;
  std::array<char, 1U << 16U> block;
  while (content.size() < enough) {
    const ssize_t count = ::read(file.descriptor(), block.data(), block.size());
    if (count == 0) break;
    if (count < 0 && errno != EINTR) cannot("read", path);
    if (count > 0) content.append(block.data(), count);
  }
  return content;
}

void check_replaceable(const fs::path& path) {
  if (path.empty()) fail<FileError>("cannot write a file with an empty name");
  const fs::path target = followed(path);
  if (const std::string_view reason = obstacle(target); !reason.empty())
    fail<FileError>("cannot write {}: {}", path.string(), reason);
  if (access((target.parent_path() / "").c_str(), W_OK | X_OK) != 0) cannot("write", path);
}

Replacement::Replacement(const fs::path& path) : shown_(path) {
  check_replaceable(path);
  target_ = followed(path);
  name_ = target_.parent_path() / fmt::format(".mixden-{}-{:08x}.tmp", getpid(), std::random_device()());
  int descriptor = -1;
#ifdef O_TMPFILE
  if (access("/proc/self/fd", X_OK) == 0)
    descriptor = open(target_.parent_path().c_str(), O_TMPFILE | O_WRONLY | O_CLOEXEC, 0666);
#endif
  if (descriptor < 0) {
    descriptor = open(name_.c_str(), O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, 0666);
    if (descriptor < 0) cannot("write", path);
    is_named_ = true;
  }
  file_ = File(descriptor, path);
  if (struct stat old{}; stat(target_.c_str(), &old) == 0) copy_rights(old, descriptor);
}

Replacement::~Replacement() {
  if (is_named_) unlink(name_.c_str());
}

void Replacement::finish() {
  file_.sync();
  const std::string self = fmt::format("/proc/self/fd/{}", file_.descriptor());
  if (!is_named_ && linkat(AT_FDCWD, self.c_str(), AT_FDCWD, name_.c_str(), AT_SYMLINK_FOLLOW) != 0)
    cannot("write", shown_);
  is_named_ = true;
  if (rename(name_.c_str(), target_.c_str()) != 0) cannot("write", shown_);
  is_named_ = false;
  // A folder that cannot be read cannot be synced, but the file is in it.
  if (access(target_.parent_path().c_str(), R_OK) == 0) File(target_.parent_path(), O_RDONLY | O_DIRECTORY).sync();
}

void replace_file(const fs::path& path, std::string_view content) {
  Replacement replacement(path);
  // Writing past this limit would end the process with a signal.
  if (rlimit limit{}; getrlimit(RLIMIT_FSIZE, &limit) == 0 && content.size() > limit.rlim_cur)
    cannot("write", path, EFBIG);
  replacement.file().write(content);
  replacement.finish();
}

void make_folder(const fs::path& path) {
  std::error_code error;
  fs::create_directories(path, error);
  if (error) cannot("create the folder", path, error.value());
  if (access(path.c_str(), W_OK | X_OK) != 0) cannot("write to the folder", path);
}

}  // namespace mixden::detail
