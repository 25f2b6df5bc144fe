#include <cstdlib>

#include "checkpoint/archive_file.hpp"
#include "checkpoint/layout.hpp"
#include "core/digest.hpp"
#include "core/fail.hpp"
#include "core/files.hpp"

namespace mixden::detail {
namespace {

using namespace hdf5;

/// The memory of an HDF5 file, which outlives the file's closing.
///
/// HDF5 never writes to the disk for us: it does not fsync, and after a failed write 1.10 crashes at exit. Its own
/// H5Fget_file_image gives a stale checksum in 1.10.
class Image {
 public:
  Image() = default;
  Image(const Image&) = delete;
  Image& operator=(const Image&) = delete;
  ~Image() { std::free(memory_); }

  void attach(hid_t access) {
    H5FD_file_image_callbacks_t callbacks{};
    callbacks.image_malloc = [](std::size_t size, H5FD_file_image_op_t, void* self) {
      return static_cast<Image*>(self)->resize(size);
    };
    callbacks.image_realloc = [](void*, std::size_t size, H5FD_file_image_op_t, void* self) {
      return static_cast<Image*>(self)->resize(size);
    };
    callbacks.image_free = [](void*, H5FD_file_image_op_t, void*) { return herr_t{0}; };
    callbacks.udata_copy = [](void* self) { return self; };
    callbacks.udata_free = [](void*) { return herr_t{0}; };
    callbacks.udata = this;
    check(H5Pset_file_image_callbacks(access, &callbacks), "cannot set up the file");
  }

  std::string_view first(std::size_t bytes) const {
    if (bytes > size_) fail<DataError>("HDF5 made {} bytes of a file of {}", size_, bytes);
    return {static_cast<const char*>(memory_), bytes};
  }

 private:
  void* resize(std::size_t size) {
    void* moved = std::realloc(memory_, size);
    if (moved) {
      memory_ = moved;
      size_ = size;
    }
    return moved;
  }

  void* memory_ = nullptr;
  std::size_t size_ = 0;
};

/// Without times, equal models give equal files.
Id untimed(hid_t list_class) {
  Id list = properties(list_class);
  check(H5Pset_obj_track_times(list, false), "cannot set up the file");
  return list;
}

class ArchiveWriter {
 public:
  explicit ArchiveWriter(hid_t file) : file_(file) {}

  void dataset(const std::string& path, const Array& array) {
    group(parent_path(path));
    const std::string what = fmt::format("cannot write \"{}\"", path);
    const Id type = type_of(array);
    Id dataset(H5Dcreate2(file_, path.c_str(), type, space_of(array), H5P_DEFAULT, dataset_creation_, H5P_DEFAULT),
               what);
    const bool is_empty_list = array.bytes == 0 && array.type != Array::Type::text;
    if (!is_empty_list) check(H5Dwrite(dataset, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, array.data), what);
    dataset.close(what);
  }

  void attribute(const char* name, const Array& array) const {
    const Id type = type_of(array);
    const Id attribute(H5Acreate2(file_, name, type, space_of(array), H5P_DEFAULT, H5P_DEFAULT),
                       "cannot write an attribute");
    check(H5Awrite(attribute, type, array.data), "cannot write an attribute");
  }

 private:
  void group(std::string_view path) {
    if (path.empty() || !groups_.emplace(path, true).second) return;
    group(parent_path(path));
    Id(H5Gcreate2(file_, std::string(path).c_str(), H5P_DEFAULT, group_creation_, H5P_DEFAULT), "cannot write a group")
        .close("cannot write a group");
  }

  hid_t file_;
  Id group_creation_ = untimed(H5P_GROUP_CREATE);
  Id dataset_creation_ = untimed(H5P_DATASET_CREATE);
  PathMap<bool> groups_;
};

/// Returns the file's size.
std::size_t build(Image& image, const std::filesystem::path& path, const Archive& archive) {
  const Entry structure{write_structure(archive)};
  const Array text = array_of(structure);
  const Session session;
  const Id access = properties(H5P_FILE_ACCESS);
  constexpr std::size_t growth = std::size_t{1} << 20U;
  check(H5Pset_fapl_core(access, growth, false), "cannot set up the file");
  // From 1.10's format on, all of HDF5's own records have checksums.
  check(H5Pset_libver_bounds(access, H5F_LIBVER_V110, H5F_LIBVER_V110), "cannot set up the file");
  // Blocks that are reserved ahead would leave unused bytes in the file.
  check(H5Pset_meta_block_size(access, 0), "cannot set up the file");
  check(H5Pset_small_data_block_size(access, 0), "cannot set up the file");
  image.attach(access);
  // The in-memory driver still tries to open the name it is given, so it gets one that cannot exist.
  Id file(H5Fcreate((path / "in memory").c_str(), H5F_ACC_TRUNC, untimed(H5P_FILE_CREATE), access),
          "cannot set up the file");

  ArchiveWriter writer(file);
  writer.attribute(version_attribute, array_of({std::int64_t{format_version}}));
  writer.attribute(digest_attribute, array_of({to_hex(digest(text.data, text.bytes))}));
  writer.dataset(structure_dataset, text);
  for (const auto& [name, entry] : archive.entries) writer.dataset(name, array_of(entry));
  check(H5Fflush(file, H5F_SCOPE_GLOBAL), "cannot finish the file");
  const ssize_t size = check(H5Fget_file_image(file, nullptr, 0), "cannot finish the file");
  file.close("cannot finish the file");
  return size;
}

}  // namespace

void write_archive(const std::filesystem::path& path, const Archive& archive) {
  check_replaceable(path);
  Image image;
  try {
    replace_file(path, image.first(build(image, path, archive)));
  } catch (const DataError& error) {
    fail<FileError>("cannot save {}: {}", path.string(), error.what());
  }
}

}  // namespace mixden::detail
