#include <fcntl.h>
#include <sys/stat.h>

#include "checkpoint/archive_file.hpp"
#include "checkpoint/layout.hpp"
#include "core/digest.hpp"
#include "core/fail.hpp"
#include "core/files.hpp"
#include "core/release.hpp"

namespace mixden::detail {
namespace {

using namespace hdf5;

void expect_layout(hid_t type, hid_t space, const Array& expected) {
  if (H5Tequal(type, type_of(expected)) <= 0 || H5Sextent_equal(space, space_of(expected)) <= 0) {
    fail<DataError>("it has another type or shape than the format gives it");
  }
}

class Reader {
 public:
  explicit Reader(const std::filesystem::path& path) : file_(open(path)) {}

  std::size_t size() const {
    hsize_t bytes = 0;
    check(H5Fget_filesize(file_, &bytes), "cannot read its size");
    return bytes;
  }

  void check_version() const {
    if (H5Aexists(file_, version_attribute) <= 0)
      fail<DataError>("it is not a mixden file, or is damaged: it has no format version");
    std::int64_t version = 0;
    attribute(version_attribute, {Array::Type::int64, {}}, &version);
    if (version > format_version) {
      fail<DataError>("it has format version {}, and {} reads versions up to {}; upgrade mixden", version,
                      release_name(), format_version);
    }
    if (version < 1) fail<DataError>("its format version is {}, which never existed", version);
  }

  std::string structure(std::size_t file_size) const {
    const std::size_t size = H5Tget_size(Id(H5Dget_type(plain_dataset(structure_dataset)), "its structure is damaged"));
    if (size > std::min(file_size, max_structure_bytes)) {
      fail<DataError>("its structure declares {} bytes; the limits are the file's size and {}", size,
                      max_structure_bytes);
    }
    std::string text(size, '\0');
    dataset(structure_dataset, {Array::Type::text, {size}, nullptr, size}, text.data());
    std::string expected = to_hex(0);
    attribute(digest_attribute, {Array::Type::text, {expected.size()}, nullptr, expected.size()}, expected.data());
    if (to_hex(digest(text)) != expected) fail<DataError>("its structure is damaged: it does not match its digest");
    return text;
  }

  void dataset(const std::string& path, const Array& expected, void* to) const {
    const Id dataset = plain_dataset(path);
    const Id type(H5Dget_type(dataset), "cannot read its type");
    expect_layout(type, Id(H5Dget_space(dataset), "cannot read its shape"), expected);
    if (expected.bytes > 0) check(H5Dread(dataset, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, to), "cannot read it");
  }

 private:
  static Id open(const std::filesystem::path& path) {
    const Id access = properties(H5P_FILE_ACCESS);
    // With the usual driver HDF5 would share a file that the program has open, and refuse our locking flags.
    check(H5Pset_fapl_stdio(access), "cannot set up reading");
#if H5_VERSION_GE(1, 10, 7)
    // Saving replaces a file and never changes one, so locks would only get in the way.
    check(H5Pset_file_locking(access, false, true), "cannot set up reading");
#endif
    return {H5Fopen(path.c_str(), H5F_ACC_RDONLY, access), "it is not an HDF5 file, or is damaged or cut short"};
  }

  /// Opens a dataset, which must be contiguous and unfiltered: other storage can name other files, or plugins to run.
  Id plain_dataset(const std::string& path) const {
    Id dataset(H5Dopen2(file_, path.c_str(), dataset_access_), fmt::format("cannot open the dataset \"{}\"", path));
    const Id creation(H5Dget_create_plist(dataset), "cannot read a dataset's properties");
    if (H5Pget_layout(creation) != H5D_CONTIGUOUS || H5Pget_external_count(creation) != 0 ||
        H5Pget_nfilters(creation) != 0) {
      fail<DataError>("the dataset \"{}\" is not stored plainly within the file", path);
    }
    return dataset;
  }

  void attribute(const char* name, const Array& expected, void* to) const {
    const std::string what = fmt::format("the attribute {} is damaged", name);
    const Id attribute(H5Aopen(file_, name, H5P_DEFAULT), what);
    const Id type(H5Aget_type(attribute), what);
    expect_layout(type, Id(H5Aget_space(attribute), what), expected);
    check(H5Aread(attribute, type, to), what);
  }

  Id file_;
  Id dataset_access_ = properties_within_file(H5P_DATASET_ACCESS);
};

}  // namespace

Archive read_archive(const std::filesystem::path& path) {
  // Opening the file first gives the system's own reason if it cannot be read. O_NONBLOCK keeps a pipe from blocking.
  struct stat status{};
  if (fstat(File(path, O_RDONLY | O_NONBLOCK).descriptor(), &status) != 0 || !S_ISREG(status.st_mode)) {
    fail<FileError>("cannot read {}: it is not a regular file", path.string());
  }
  try {
    const Session session;
    const Reader reader(path);
    reader.check_version();
    const std::size_t size = reader.size();
    const auto read_array = [&](const std::string& name, const Array& expected, const std::string& stated, void* to) {
      reader.dataset(name, expected, to);
      if (to_hex(digest(to, expected.bytes)) != stated) fail<DataError>("its content does not match its digest");
    };
    return read_structure(reader.structure(size), size, read_array);
  } catch (const DataError& error) {
    fail<FileError>("cannot load {}: {}", path.string(), error.what());
  }
}

}  // namespace mixden::detail
