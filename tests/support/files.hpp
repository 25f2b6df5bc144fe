#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

namespace mixden::test {

/// A new folder, which is removed with all that it holds.
class Folder {
 public:
  Folder();
  Folder(const Folder&) = delete;
  Folder& operator=(const Folder&) = delete;
  ~Folder();

  const std::filesystem::path& path() const { return path_; }
  std::string operator/(const std::string& name) const { return path_ / name; }
  /// Returns the file's path.
  std::string write(const std::string& name, std::string_view content) const;

 private:
  std::filesystem::path path_;
};

std::string read_file(const std::filesystem::path& path);
std::string source_file(const std::string& relative);
std::string built_file(const std::string& relative);
/// A file under MIXDEN_TEST_DATA, which holds data that the project may not ship.
std::optional<std::string> outside_file(const std::string& relative);

}  // namespace mixden::test
