#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <utility>

// Every failure is a FileError that names the file and the system's reason.
namespace mixden::detail {

/// An open file descriptor.
class File {
 public:
  File() = default;
  /// `flags` are those of open(2).
  File(const std::filesystem::path& path, int flags);
  File(int descriptor, std::filesystem::path name) : descriptor_(descriptor), name_(std::move(name)) {}
  File(File&& other) noexcept { *this = std::move(other); }
  File& operator=(File&& other) noexcept;
  ~File();

  int descriptor() const { return descriptor_; }
  void write(std::string_view bytes) const;
  /// Returns once the content is on the disk.
  void sync() const;

 private:
  int descriptor_ = -1;
  std::filesystem::path name_;
};

/// The content of a file, or of standard input for "-". Reading stops once there are at least `enough` bytes.
std::string read_all(const std::filesystem::path& path, std::size_t enough = std::string::npos);

/// A new file that takes a path's place once it is whole. Where the system allows, it has no name until then, so that a
/// process which is killed leaves nothing behind.
class Replacement {
 public:
  explicit Replacement(const std::filesystem::path& path);
  Replacement(const Replacement&) = delete;
  Replacement& operator=(const Replacement&) = delete;
  ~Replacement();

  const File& file() const { return file_; }
  /// On return the content is on the disk, under the path.
  void finish();

 private:
  std::filesystem::path shown_;
  std::filesystem::path target_;
  std::filesystem::path name_;
  File file_;
  bool is_named_ = false;
};

/// Whatever happens, the path holds the old content or the new, whole. On return the new one is on the disk.
void replace_file(const std::filesystem::path& path, std::string_view content);

/// Throws if `replace_file` plainly could not work or the file is read-only, so that a long job can fail before it
/// starts.
void check_replaceable(const std::filesystem::path& path);

/// Creates a folder and its parents. Throws also if the folder exists but cannot be written to.
void make_folder(const std::filesystem::path& path);

}  // namespace mixden::detail
