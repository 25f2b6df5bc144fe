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

/// A link stays, and the file that it points to is replaced.
fs::path followed(const fs::path& path) {
  std::error_code error;
  const fs::path target = fs::weakly_canonical(fs::absolute(path, error), error);
  if (error) cannot("write", path, error.value());
  return target;
}

/// A new file beside the target. Where the system allows, it has no name until it is whole, so that a process which
/// is killed leaves nothing behind.
class Temporary {
 public:
  Temporary(const fs::path& target, const fs::path& shown)
      : name_(target.parent_path() / fmt::format(".mixden-{}-{:08x}.tmp", getpid(), std::random_device()())),
        shown_(shown) {
    int descriptor = -1;
#ifdef O_TMPFILE
    if (access("/proc/self/fd", X_OK) == 0)
      descriptor = open(target.parent_path().c_str(), O_TMPFILE | O_WRONLY | O_CLOEXEC, 0666);
#endif
    if (descriptor < 0) {
      descriptor = open(name_.c_str(), O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, 0666);
      if (descriptor < 0) cannot("write", shown);
      is_named_ = true;
    }
    file_ = File(descriptor, shown);
    if (struct stat old{}; stat(target.c_str(), &old) == 0) fchmod(descriptor, old.st_mode & 0777U);
  }

  ~Temporary() {
    if (is_named_) unlink(name_.c_str());
  }

  const File& file() const { return file_; }

  void move_to(const fs::path& target) {
    const std::string self = fmt::format("/proc/self/fd/{}", file_.descriptor());
    if (!is_named_ && linkat(AT_FDCWD, self.c_str(), AT_FDCWD, name_.c_str(), AT_SYMLINK_FOLLOW) != 0)
      cannot("write", shown_);
    is_named_ = true;
    if (rename(name_.c_str(), target.c_str()) != 0) cannot("write", shown_);
    is_named_ = false;
  }

 private:
  fs::path name_;
  fs::path shown_;
  File file_;
  bool is_named_ = false;
};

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

std::string read_all(const fs::path& path) {
  const File file = path == "-" ? File(dup(STDIN_FILENO), path) : File(path, O_RDONLY);
  std::string content;
  std::array<char, 1U << 16U> block;
  for (;;) {
    const ssize_t count = read(file.descriptor(), block.data(), block.size());
    if (count == 0) return content;
    if (count < 0 && errno != EINTR) cannot("read", path);
    if (count > 0) content.append(block.data(), count);
  }
}

void check_replaceable(const fs::path& path) {
  if (path.empty()) fail<FileError>("cannot write a file with an empty name");
  const fs::path target = followed(path);
  if (struct stat old{}; stat(target.c_str(), &old) == 0 && !S_ISREG(old.st_mode)) {
    fail<FileError>("cannot write {}: it is not a regular file", path.string());
  }
  if (access((target.parent_path() / "").c_str(), W_OK | X_OK) != 0) cannot("write", path);
}

void replace_file(const fs::path& path, std::string_view content) {
  check_replaceable(path);
  // Writing past this limit would end the process with a signal.
  if (rlimit limit{}; getrlimit(RLIMIT_FSIZE, &limit) == 0 && content.size() > limit.rlim_cur)
    cannot("write", path, EFBIG);
  const fs::path target = followed(path);
  Temporary temporary(target, path);
  temporary.file().write(content);
  temporary.file().sync();
  temporary.move_to(target);
  File(target.parent_path(), O_RDONLY | O_DIRECTORY).sync();
}

}  // namespace mixden::detail
