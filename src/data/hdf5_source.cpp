#include <algorithm>
#include <array>
#include <fstream>

#include "core/fail.hpp"
#include "core/hdf5.hpp"
#include "core/text.hpp"
#include "data/cells.hpp"
#include "data/limits.hpp"
#include "data/names.hpp"
#include "data/sources.hpp"

namespace mixden::detail {
namespace {

using namespace hdf5;

constexpr std::string_view unreadable = "it cannot be read";

/// What one call reads: a vector, a matrix, or one field of a vector of records.
struct Part {
  std::shared_ptr<Id> dataset;
  std::string field;
  std::size_t width = 1;
  bool is_text = false;
  /// Of a text of fixed length; 0 if the length varies.
  std::size_t text_bytes = 0;
  H5T_cset_t characters = H5T_CSET_ASCII;
};

std::vector<hsize_t> extent_of(hid_t dataset) {
  const Id space(H5Dget_space(dataset), unreadable);
  std::vector<hsize_t> extent(check(H5Sget_simple_extent_ndims(space), unreadable));
  check(H5Sget_simple_extent_dims(space, extent.data(), nullptr), unreadable);
  return extent;
}

/// Other kinds of storage can name other files or plugins to run, and what was never written reads as zeros.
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

/// Links that are soft or lead to other files are left out.
std::vector<std::string> members_of(hid_t group) {
  std::vector<std::string> names;
  const auto add = [](hid_t, const char* name, const H5L_info_t* link, void* list) {
    if (link->type == H5L_TYPE_HARD) static_cast<std::vector<std::string>*>(list)->emplace_back(name);
    return herr_t{0};
  };
  check(H5Literate(group, H5_INDEX_NAME, H5_ITER_INC, nullptr, add, &names), unreadable);
  return names;
}

bool is_dataset(hid_t group, const std::string& name) {
  return H5Iget_type(Id(H5Oopen(group, name.c_str(), H5P_DEFAULT), unreadable)) == H5I_DATASET;
}

class Hdf5Source final : public TableSource {
 public:
  Hdf5Source(const std::filesystem::path& path, const ReadOptions& options)
      : name_(path.string()), options_(options), cells_({.found = '.'}, options.missing) {
    for (const std::string& mark : options.missing) missing_.push_back(parse_number(mark, '.').value_or(NAN));
    guarded([&] { open(path); });
    verbatim_ = verbatim_columns(Table(empty_, {name_}), options);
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
    guarded([&] {
      for (std::size_t first = 0; const Part& part : parts_) {
        if (!positions.empty()) read(part, positions.size(), &columns[first], first);
        first += part.width;
      }
    });
    for (std::size_t& position : positions) position = done_++;
    for (const std::size_t k : verbatim_) {
      while (columns[k].verbatim.size() < positions.size())
        columns[k].verbatim.push_back(label_at(columns[k], columns[k].verbatim.size()));
    }
    return Table(std::move(columns), {name_, std::move(positions)});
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
      fail<DataError>("{}: {}", name_, error.what());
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
      if (is_dataset(*group, step)) {
        add_dataset(*group, step, true);
      } else {
        group = std::make_unique<Id>(H5Gopen2(*group, step.c_str(), H5P_DEFAULT), unreadable);
      }
    }
    if (!parts_.empty()) return;
    const std::vector<std::string> members = members_of(*group);
    std::vector<std::string> datasets = members;
    std::erase_if(datasets, [&](const std::string& name) { return !is_dataset(*group, name); });
    if (datasets.empty()) fail<DataError>("name a table with --dataset; at that level it has {}", list_names(members));
    for (const std::string& name : datasets) add_dataset(*group, name, datasets.size() == 1);
  }

  void add_dataset(hid_t group, const std::string& name, bool is_alone) {
    const Id access = properties(H5P_DATASET_ACCESS);
    // Each field of a record is read apart, and should find its chunk unpacked.
    if (is_alone) check(H5Pset_chunk_cache(access, 10'007, 4 * block_bytes, 0), unreadable);
    const auto dataset = std::make_shared<Id>(H5Dopen2(group, name.c_str(), access), unreadable);
    const std::vector<hsize_t> extent = extent_of(*dataset);
    const Id type(H5Dget_type(*dataset), unreadable);
    const bool has_records = H5Tget_class(type) == H5T_COMPOUND;
    if (extent.empty() || extent.size() > (has_records ? 1U : 2U) || (extent.size() == 2 && extent[1] == 0) ||
        (!parts_.empty() && extent[0] != rows_)) {
      fail<DataError>("the dataset \"{}\" is not a vector or a matrix{}; name a table with --dataset", printable(name),
                      parts_.empty() ? "" : fmt::format(" with the {} rows of the others", rows_));
    }
    check_storage(*dataset, printable(name), extent);
    rows_ = extent[0];
    for (int k = 0; has_records && k < H5Tget_nmembers(type); ++k) {
      const std::unique_ptr<char, herr_t (*)(void*)> field(H5Tget_member_name(type, k), H5free_memory);
      if (!field) failed(unreadable);
      add_part({dataset, field.get()}, Id(H5Tget_member_type(type, k), unreadable), field.get());
      add_column(field.get());
    }
    if (has_records) return;
    add_part({dataset, "", extent.size() == 1 ? 1 : extent[1]}, type, name);
    if (extent.size() == 1) return add_column(name);
    for (std::size_t k = 0; k < extent[1]; ++k)
      add_column(is_alone ? numbered_column(k) : fmt::format("{}{}", name, k + 1));
  }

  void add_part(Part part, hid_t type, const std::string& name) {
    const H5T_class_t kind = H5Tget_class(type);
    if (kind != H5T_INTEGER && kind != H5T_FLOAT && kind != H5T_ENUM && kind != H5T_STRING)
      fail<DataError>("\"{}\" holds neither numbers nor texts", printable(name));
    if (part.width > max_columns - empty_.size())
      fail<DataError>("it has more than the limit of {} columns", max_columns);
    part.is_text = kind == H5T_STRING;
    if (part.is_text) part.characters = H5Tget_cset(type);
    if (part.is_text && H5Tis_variable_str(type) <= 0) part.text_bytes = H5Tget_size(type);
    row_bytes_ += part.width * part.text_bytes;
    if (row_bytes_ > max_record_bytes)
      fail<DataError>("its rows are longer than the limit of {} bytes", max_record_bytes);
    if (part.text_bytes > max_field_bytes)
      fail<DataError>("the texts of \"{}\" are past the limit of {} bytes a field", printable(name), max_field_bytes);
    parts_.push_back(std::move(part));
  }

  void add_column(const std::string& name) { empty_.push_back({.name = name, .day_first = options_.day_first}); }

  /// Reads the next rows as elements of the given type.
  void read_as(const Part& part, hid_t element, std::size_t rows, void* to) const {
    const Id space(H5Dget_space(*part.dataset), unreadable);
    const std::array<hsize_t, 2> start{done_, 0};
    const std::array<hsize_t, 2> count{rows, part.width};
    check(H5Sselect_hyperslab(space, H5S_SELECT_SET, start.data(), nullptr, count.data(), nullptr), unreadable);
    const Id memory(H5Screate_simple(H5Sget_simple_extent_ndims(space), count.data(), nullptr), unreadable);
    const Id type(part.field.empty() ? H5Tcopy(element) : H5Tcreate(H5T_COMPOUND, H5Tget_size(element)), unreadable);
    if (!part.field.empty()) check(H5Tinsert(type, part.field.c_str(), 0, element), unreadable);
    check(H5Dread(*part.dataset, type, memory, space, H5P_DEFAULT, to), unreadable);
  }

  std::vector<std::string> read_texts(const Part& part, std::size_t rows) const {
    const Id type(H5Tcopy(H5T_C_S1), unreadable);
    check(H5Tset_cset(type, part.characters), unreadable);
    check(H5Tset_size(type, part.text_bytes == 0 ? H5T_VARIABLE : part.text_bytes + 1), unreadable);
    std::vector<std::string> texts(rows * part.width);
    if (part.text_bytes == 0) {
      std::vector<char*> pointers(texts.size());
      read_as(part, type, rows, static_cast<void*>(pointers.data()));
      for (std::size_t k = 0; k < texts.size(); ++k) {
        const std::unique_ptr<char, herr_t (*)(void*)> text(pointers[k], H5free_memory);
        if (text) texts[k] = text.get();
      }
    } else {
      std::vector<char> bytes(texts.size() * (part.text_bytes + 1));
      read_as(part, type, rows, bytes.data());
      for (std::size_t k = 0; k < texts.size(); ++k) texts[k] = &bytes[k * (part.text_bytes + 1)];
    }
    return texts;
  }

  /// `columns` are the part's own, which begin at the table's column `first`.
  void read(const Part& part, std::size_t rows, Table::Column* columns, std::size_t first) {
    if (part.is_text) {
      for (std::size_t k = 0; const std::string& text : read_texts(part, rows)) {
        const std::size_t own = k++ % part.width;
        cells_.add(text, columns[own]);
        if (std::ranges::count(verbatim_, first + own) > 0) columns[own].verbatim.push_back(text);
      }
      for (std::size_t k = 0; k < part.width; ++k) columns[k].texts.resize(columns[k].texts.empty() ? 0 : rows);
      return;
    }
    std::vector<double> values(rows * part.width);
    read_as(part, H5T_NATIVE_DOUBLE, rows, values.data());
    for (const double mark : missing_) std::ranges::replace(values, mark, NAN);
    for (std::size_t k = 0; k < part.width; ++k) {
      columns[k].values.resize(rows);
      for (std::size_t row = 0; row < rows; ++row) columns[k].values[row] = values[row * part.width + k];
    }
    if (std::ranges::any_of(values, [](double value) { return std::abs(value) >= 0x1p53; }) && holds_integers(part))
      keep_digits(part, rows, columns);
  }

  static bool holds_integers(const Part& part) {
    const Id type(H5Dget_type(*part.dataset), unreadable);
    return H5T_INTEGER == (part.field.empty()
                               ? H5Tget_class(type)
                               : H5Tget_member_class(type, H5Tget_member_index(type, part.field.c_str())));
  }

  /// For identifiers that float64 would round.
  void keep_digits(const Part& part, std::size_t rows, Table::Column* columns) const {
    std::vector<std::uint64_t> whole(rows * part.width);
    read_as(part, H5T_NATIVE_UINT64, rows, whole.data());
    for (std::size_t k = 0; k < whole.size(); ++k) {
      if (whole[k] < std::uint64_t{1} << 53U) continue;
      columns[k % part.width].texts.resize(rows);
      columns[k % part.width].texts[k / part.width] = std::to_string(whole[k]);
    }
  }

  std::string name_;
  ReadOptions options_;
  CellReader cells_;
  std::vector<double> missing_;
  std::vector<Part> parts_;
  std::vector<Table::Column> empty_;
  std::vector<std::size_t> verbatim_;
  /// Of the texts of fixed length.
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
  // MATLAB puts 512 bytes of its own first.
  std::string start(520, '\0');
  std::ifstream(path, std::ios::binary).read(start.data(), std::ssize(start));
  constexpr std::string_view signature = "\x89HDF\r\n\x1A\n";
  return start.starts_with(signature) || start.ends_with(signature);
}

std::unique_ptr<TableSource> open_hdf5(const std::filesystem::path& path, const ReadOptions& options) {
  return std::make_unique<Hdf5Source>(path, options);
}

}  // namespace mixden::detail
