#include "support/files.hpp"

#include <cstdlib>
#include <fstream>
#include <sstream>
#include <stdexcept>

namespace mixden::test {

Folder::Folder() {
  std::string name = std::filesystem::temp_directory_path() / "mixden-test-XXXXXX";
  if (!mkdtemp(name.data())) throw std::runtime_error("cannot create " + name);
  path_ = name;
}

Folder::~Folder() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

std::string Folder::write(const std::string& name, std::string_view content) const {
  std::ofstream(path_ / name, std::ios::binary) << content;
  return path_ / name;
}

std::string read_file(const std::filesystem::path& path) {
  const std::ifstream file(path, std::ios::binary);
  if (!file) throw std::runtime_error("cannot read " + path.string());
  std::ostringstream content;
  content << file.rdbuf();
  return content.str();
}

std::string source_file(const std::string& relative) { return MIXDEN_SOURCE_DIR "/" + relative; }
std::string built_file(const std::string& relative) { return MIXDEN_BINARY_DIR "/" + relative; }

std::optional<std::string> outside_file(const std::string& relative) {
  const char* root = std::getenv("MIXDEN_TEST_DATA");
  if (!root || !std::filesystem::exists(std::filesystem::path(root) / relative)) return std::nullopt;
  return std::filesystem::path(root) / relative;
}

}  // namespace mixden::test
