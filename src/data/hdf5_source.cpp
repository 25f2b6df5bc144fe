#include <algorithm>
#include <fstream>

#include "core/fail.hpp"
#include "core/names.hpp"
#include "core/text.hpp"
#include "data/byte_stream.hpp"
#include "data/cells.hpp"
#include "data/date_order.hpp"
#include "data/hdf5_part.hpp"
#include "data/limits.hpp"
#include "data/sources.hpp"

namespace mixden::detail {
namespace {

using namespace hdf5;

constexpr std::string_view pandas_advice = "save the frame with to_hdf(..., format=\"table\", data_columns=True)";

std::vector<hsize_t> extent_of(hid_t dataset) {
  const Id space(H5Dget_space(dataset), unreadable);
  std::vector<hsize_t> extent(check(H5Sget_simple_extent_ndims(space), unreadable));
  check(H5Sget_simple_extent_dims(space, extent.data(), nullptr), unreadable);
  return extent;
}

/// Refuses a dataset that names other files or a plugin to run, and one with unwritten parts, which would read as
/// zeros.
void check_storage(hid_t dataset, const std::string& name, const std::vector<hsize_t>& extent) {
  const Id creation(H5Dget_create_plist(dataset), unreadable);
  const H5D_layout_t layout = H5Pget_layout(creation);
  if (layout == H5D_VIRTUAL || H5Pget_external_count(creation) != 0)
    fail<DataError>("the dataset \"{}\" is stored in other files", name);
  for (int k = 0; k < H5Pget_nfilters(creation); ++k) {
    const H5Z_filter_t filter = H5Pget_filter2(creation, k, nullptr, nullptr, nullptr, 0, nullptr, nullptr);
    if (filter < H5Z_FILTER_DEFLATE || filter > H5Z_FILTER_SCALEOFFSET)
      fail<DataError>("the dataset \"{}\" needs the plugin for filter {}; compress it with gzip", name, filter);
  }
  bool is_written = extent[0] == 0 || H5Dget_storage_size(dataset) > 0;
  if (layout == H5D_CHUNKED && extent[0] > 0) {
    std::vector<hsize_t> chunk(extent.size());
    check(H5Pget_chunk(creation, static_cast<int>(chunk.size()), chunk.data()), unreadable);
    double expected = 1;
    for (std::size_t k = 0; k < chunk.size(); ++k) expected *= std::ceil(static_cast<double>(extent[k]) / chunk[k]);
    hsize_t chunks = 0;
    check(H5Dget_num_chunks(dataset, Id(H5Dget_space(dataset), unreadable), &chunks), unreadable);
    is_written = static_cast<double>(chunks) >= expected;
  }
  if (!is_written) fail<DataError>("some rows of the dataset \"{}\" were never written", name);
}

std::vector<std::string> members_of(hid_t group) {
  std::vector<std::string> names;
  const auto add = [](hid_t, const char* name, const H5L_info_t*, void* list) {
    static_cast<std::vector<std::string>*>(list)->emplace_back(name);
    return herr_t{0};
  };
  check(H5Literate(group, H5_INDEX_NAME, H5_ITER_INC, nullptr, add, &names), unreadable);
  return names;
}

/// Follows soft links, but none that leads to another file.
Id open_member(hid_t group, const std::string& name) {
  H5L_info_t link;
  check(H5Lget_info(group, name.c_str(), &link, H5P_DEFAULT), unreadable);
  const Id access = properties_within_file(H5P_LINK_ACCESS);
  const hid_t member = H5Oopen(group, name.c_str(), access);
  if (member < 0 && link.type != H5L_TYPE_HARD)
    fail<DataError>("\"{}\" is a link to another file, or to nothing; copy its data into this file", printable(name));
  if (member < 0)
    failed(fmt::format("\"{}\" is damaged, or needs a newer HDF5; in h5py, save it without libver", printable(name)));
  return {member, unreadable};
}

/// netCDF stores a dimension without coordinates as a dataset that it never writes.
bool holds_data(hid_t object) {
  return H5Iget_type(object) == H5I_DATASET &&
         !text_attribute(object, "NAME").value_or("").starts_with("This is a netCDF dimension but not");
}

/// Counts the rows of zeros at the end of a table. HDF5 does not record which rows of a chunk were written, and gives
/// zeros for the others.
class ZeroTail {
 public:
  void add(const Table& block) {
    for (std::size_t row = 0; row < block.rows(); ++row, ++rows_) {
      const auto is_blank = [&](const Table::Column& column) {
        return column.values[row] == 0 || (!column.texts.empty() && is_missing(column, row));
      };
      length_ = std::ranges::all_of(block.columns(), is_blank) ? length_ + 1 : 0;
      if (length_ > 0) ++blank_rows_;
    }
  }

  /// The number of such rows at the end, if the share of them among the other rows makes it too long for chance.
  std::size_t unlikely_length() const {
    const double share = static_cast<double>(blank_rows_ - length_ + 1) / static_cast<double>(rows_ - length_ + 2);
    return length_ < rows_ && std::pow(share, length_) < 1e-9 ? length_ : 0;
  }

 private:
  std::size_t rows_ = 0;
  std::size_t blank_rows_ = 0;
  std::size_t length_ = 0;
};

class Hdf5Source final : public TableSource {
 public:
  Hdf5Source(const std::filesystem::path& path, ReadOptions options, bool as_stored)
      : file_(path), options_(std::move(options)), as_stored_(as_stored) {
    guarded([&] { open(path); });
    verbatim_ = verbatim_columns(Table(empty_, {file_.name()}), options_);
    orders_.resize(empty_.size());
  }

  ~Hdf5Source() override {
    const Session session;
    parts_.clear();
  }

  std::optional<Table> next() override {
    if (std::exchange(has_given_, true) && done_ == rows_) return std::nullopt;
    const std::size_t most =
        std::max<std::size_t>(1, std::min(block_cells / empty_.size(), block_bytes / (row_bytes_ + 1)));
    std::vector<std::size_t> positions(std::min(most, rows_ - done_));
    std::vector<Table::Column> columns = empty_;
    for (const std::size_t k : verbatim_) columns[k].verbatim.resize(positions.size());
    guarded([&] {
      for (std::size_t first = 0; Hdf5Part & part : parts_) {
        if (!positions.empty()) part.read(done_, positions.size(), std::span(columns).subspan(first, part.width()));
        first += part.width();
      }
    });
    file_.expect_unchanged();
    for (std::size_t& position : positions) position = done_++;
    for (std::size_t k = 0; k < columns.size(); ++k) orders_[k].settle(columns[k]);
    Table block(std::move(columns), {.source = file_.name(), .positions = std::move(positions), .told = options_});
    // Sorted numbers of one column may well end in zeros.
    if (!options_.all_rows && empty_.size() > 1) tail_.add(block);
    if (const std::size_t zeros = tail_.unlikely_length(); done_ == rows_ && zeros > 0) {
      fail<DataError>(
          "{}: its last {} rows are all zeros, as rows are that were never written; if they are data, say --all-rows",
          file_.name(), zeros);
    }
    return block;
  }

 private:
  template <class Action>
  void guarded(Action action) {
    const Session session;
    try {
      action();
    } catch (const DataError& error) {
      parts_.clear();
      done_ = rows_;
      fail<DataError>("{}: {}", file_.name(), error.what());
    }
  }

  void open(const std::filesystem::path& path) {
    // The file stays open as long as its datasets do.
    auto group = std::make_unique<Id>(H5Fopen(path.c_str(), H5F_ACC_RDONLY, H5P_DEFAULT), "it is damaged or in use");
    for (const std::filesystem::path& step : std::filesystem::path(options_.dataset).relative_path()) {
      if (step.empty()) continue;
      const std::vector<std::string> members = parts_.empty() ? members_of(*group) : std::vector<std::string>();
      if (std::ranges::count(members, step.string()) == 0) {
        fail<DataError>("it has no \"{}\"{}; at that level it has {}", printable(options_.dataset),
                        suggestion(step.string(), members), list_names(members));
      }
      if (H5Iget_type(open_member(*group, step)) == H5I_DATASET) {
        add_dataset(*group, step, true);
      } else {
        group = std::make_unique<Id>(open_member(*group, step));
      }
    }
    if (parts_.empty()) add_group(*group);
  }

  void add_group(hid_t group) {
    if (text_attribute(group, "pandas_type") == "frame")
      fail<DataError>("it is in the fixed format of pandas; {}", pandas_advice);
    const std::vector<std::string> members = members_of(group);
    std::vector<std::string> datasets = members;
    std::erase_if(datasets, [&](const std::string& name) { return !holds_data(open_member(group, name)); });
    if (datasets.empty()) fail<DataError>("name a table with --dataset; at that level it has {}", list_names(members));
    for (const std::string& name : datasets) add_dataset(group, name, datasets.size() == 1);
  }

  void add_dataset(hid_t group, const std::string& name, bool is_alone) {
    const Id access = properties_within_file(H5P_DATASET_ACCESS);
    // Each field of a record is read apart, and should find its chunk unpacked.
    if (is_alone) check(H5Pset_chunk_cache(access, 10'007, 4 * block_bytes, 0), unreadable);
    Hdf5Part::Place place{std::make_shared<Id>(H5Dopen2(group, name.c_str(), access), unreadable)};
    const std::vector<hsize_t> stored = extent_of(*place.dataset);
    std::vector<hsize_t> extent = stored;
    const Id type(H5Dget_type(*place.dataset), unreadable);
    const bool has_records = H5Tget_class(type) == H5T_COMPOUND;
    const auto matlab_class = as_stored_ ? std::nullopt : text_attribute(*place.dataset, "MATLAB_class");
    if (matlab_class && (matlab_class == "char" || H5Aexists(*place.dataset, "MATLAB_object_decode") > 0))
      fail<DataError>("\"{}\" is a MATLAB {}; save it with writetable", printable(name), printable(*matlab_class));
    if (matlab_class && extent.size() == 2) {
      // MATLAB has no vectors but matrices of one column or one row.
      place.is_transposed = extent[1] != 1;
      if (place.is_transposed) std::ranges::reverse(extent);
      if (extent[1] == 1) extent.pop_back();
    }
    if (extent.empty() || extent.size() > (has_records ? 1U : 2U) || (extent.size() == 2 && extent[1] == 0) ||
        (!parts_.empty() && extent[0] != rows_)) {
      fail<DataError>("the dataset \"{}\" is not a vector or a matrix{}; name a table with --dataset", printable(name),
                      parts_.empty() ? "" : fmt::format(" with the {} rows of the others", rows_));
    }
    check_storage(*place.dataset, printable(name), stored);
    rows_ = extent[0];
    if (has_records) return add_fields(place, type);
    if (extent.size() == 2) place.width = extent[1];
    add_part(place, type, name);
    if (extent.size() == 1) return add_column(name);
    for (std::size_t k = 0; k < extent[1]; ++k)
      add_column(is_alone ? numbered_column(k) : fmt::format("{}{}", name, k + 1));
  }

  void add_fields(Hdf5Part::Place place, hid_t type) {
    for (int k = 0; k < H5Tget_nmembers(type); ++k) {
      const std::unique_ptr<char, herr_t (*)(void*)> field(H5Tget_member_name(type, k), H5free_memory);
      if (!field) failed(unreadable);
      place.field = field.get();
      if (place.field.starts_with("values_block_")) fail<DataError>("pandas has packed its columns; {}", pandas_advice);
      add_part(place, Id(H5Tget_member_type(type, k), unreadable), place.field);
      add_column(place.field);
    }
  }

  void add_part(const Hdf5Part::Place& place, hid_t type, const std::string& name) {
    if (place.width > max_columns - empty_.size())
      fail<DataError>("it has more than the limit of {} columns", max_columns);
    row_bytes_ += place.width * parts_.emplace_back(place, type, name, options_.missing, as_stored_).text_bytes();
    if (row_bytes_ > max_record_bytes)
      fail<DataError>("its rows are longer than the limit of {} bytes", max_record_bytes);
  }

  void add_column(const std::string& name) { empty_.push_back({.name = name, .day_first = options_.day_first}); }

  WatchedFile file_;
  ReadOptions options_;
  bool as_stored_;
  std::vector<Hdf5Part> parts_;
  std::vector<Table::Column> empty_;
  std::vector<DateOrder> orders_;
  std::vector<std::size_t> verbatim_;
  ZeroTail tail_;
  /// The bytes that the texts of fixed length take in a row.
  std::size_t row_bytes_ = 0;
  std::size_t rows_ = 0;
  std::size_t done_ = 0;
  bool has_given_ = false;
};

}  // namespace

bool is_hdf5(const std::filesystem::path& path) {
  // Looking into a pipe would use up its start.
  std::error_code error;
  if (path == "-" || !std::filesystem::is_regular_file(path, error)) return false;
  // Other bytes may come first, as MATLAB's do. The signature then lies at 512 bytes, or at 1024, and so on.
  constexpr std::string_view signature = "\x89HDF\r\n\x1A\n";
  std::ifstream file(path, std::ios::binary);
  std::string found(signature.size(), '\0');
  for (std::streamoff at = 0; file.seekg(at).read(found.data(), std::ssize(found)); at = at == 0 ? 512 : 2 * at) {
    if (found == signature) return true;
  }
  return false;
}

std::unique_ptr<TableSource> open_hdf5(const std::filesystem::path& path, const ReadOptions& options,
                                       const Remembered& remembered) {
  return std::make_unique<Hdf5Source>(path, options, remembered.takes_stored_numbers);
}

}  // namespace mixden::detail
