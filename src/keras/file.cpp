#include "keras/file.hpp"

#include <zip.h>

#include <array>
#include <charconv>
#include <memory>

#include "core/files.hpp"
#include "core/json.hpp"
#include "core/text.hpp"

namespace mixden::detail::keras {
namespace {

class Zip {
 public:
  /// The bytes must outlive it.
  explicit Zip(const std::string& bytes) : size_(bytes.size()) {
    zip_error_t error;
    zip_error_init(&error);
    zip_source_t* source = zip_source_buffer_create(bytes.data(), bytes.size(), 0, &error);
    if (source) archive_.reset(zip_open_from_source(source, ZIP_RDONLY, &error));
    const std::string reason = zip_error_strerror(&error);
    zip_error_fini(&error);
    if (archive_) return;
    zip_source_free(source);
    fail<DataError>("the archive is damaged or cut short ({})", reason);
  }

  /// Reading to the end is what checks the CRC.
  std::string read(const char* name) const {
    const std::unique_ptr<zip_file_t, int (*)(zip_file_t*)> file(zip_fopen(archive_.get(), name, 0), zip_fclose);
    if (!file) fail<DataError>("the archive has no readable {} ({})", name, zip_strerror(archive_.get()));
    // Keras stores its members as they are; this leaves room for an archive that someone packed again.
    const std::size_t most = 100 * size_;
    std::string content;
    std::array<char, 65536> block{};
    for (;;) {
      const zip_int64_t count = zip_fread(file.get(), block.data(), block.size());
      if (count < 0) fail<DataError>("its {} is damaged ({})", name, zip_file_strerror(file.get()));
      if (count == 0) return content;
      content.append(block.data(), count);
      if (content.size() > most) fail<DataError>("its {} unpacks to more than {} bytes", name, most);
    }
  }

 private:
  std::size_t size_;
  std::unique_ptr<zip_t, void (*)(zip_t*)> archive_{nullptr, zip_discard};
};

}  // namespace

Version Version::of(const std::string& text) {
  Version version;
  const char* end = text.data() + text.size();
  const char* point = std::from_chars(text.data(), end, version.major_number).ptr;
  if (point == text.data() || point == end || std::from_chars(point + 1, end, version.minor_number).ec != std::errc())
    fail<DataError>("its keras_version is \"{}\"", printable(text));
  return version;
}

File read_file(const std::filesystem::path& path) {
  std::string bytes = read_all(path);
  if (!bytes.starts_with("PK")) return read_hdf5(bytes);
  const Zip archive(bytes);
  const Json metadata = parse_json(archive.read("metadata.json"), "metadata.json");
  std::string image = archive.read("model.weights.h5");
  File file = read_hdf5(image);
  file.config = archive.read("config.json");
  file.version = Version::of(as_string(member(metadata, "keras_version", "metadata.json"), "keras_version"));
  return file;
}

std::string describe(const std::string& name, const std::vector<Shape>& shapes) {
  std::string list;
  for (const Shape& shape : shapes) list += fmt::format("{}{}", list.empty() ? "" : ", ", to_string(shape));
  return fmt::format("\"{}\" ({})", printable(name), list);
}

std::string describe(const Weights& weights) { return describe(name_of(weights), shapes_of(weights)); }

std::string name_of(const Weights& weights) {
  return weights.names.empty() ? weights.path.back() : weights.names.back();
}

std::vector<Shape> shapes_of(const Weights& weights) {
  std::vector<Shape> shapes;
  shapes.reserve(weights.arrays.size());
  for (const Array& array : weights.arrays) shapes.push_back(array.shape);
  return shapes;
}

}  // namespace mixden::detail::keras
