#pragma once

#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "core/hdf5.hpp"
#include "data/cell_reader.hpp"

// All of this needs an hdf5::Session, and throws DataError without the file's name.
namespace mixden::detail {

inline constexpr std::string_view unreadable = "it cannot be read";

/// Absent unless the object has such an attribute, with one text in it.
std::optional<std::string> text_attribute(hid_t object, const char* name);

/// What one call reads of an HDF5 file: a vector, a matrix, or one field of a vector of records.
class Hdf5Part {
 public:
  struct Place {
    std::shared_ptr<hdf5::Id> dataset;
    std::string field{};
    std::size_t width = 1;
    /// Whether the rows lie along the last axis, as MATLAB has them.
    bool is_transposed = false;
  };

  /// With `as_stored`, numbers are read without their scale, their fill value or the names of an enum.
  Hdf5Part(Place place, hid_t type, const std::string& name, const std::vector<std::string>& missing, bool as_stored);

  std::size_t width() const { return place_.width; }
  /// The length of the part's texts if it is fixed, else 0.
  std::size_t text_bytes() const { return text_bytes_; }

  /// Fills `width()` columns. One whose `verbatim` has been sized gets its cells there too.
  void read(std::size_t first_row, std::size_t rows, std::span<Table::Column> columns);

 private:
  void take_enum(hid_t type);
  void take_conventions();
  void read_as(hid_t element, void* to) const;
  std::vector<std::string> read_texts() const;
  void read_numbers(std::span<Table::Column> columns) const;
  template <class Whole>
  void keep_digits(hid_t type, std::span<Table::Column> columns) const;
  /// The index of a cell in what `read_as` gives.
  std::size_t index(std::size_t row, std::size_t column) const {
    return place_.is_transposed ? column * rows_ + row : row * place_.width + column;
  }

  Place place_;
  H5T_class_t kind_;
  bool is_signed_ = false;
  std::size_t text_bytes_ = 0;
  H5T_cset_t characters_ = H5T_CSET_ASCII;
  std::map<double, std::string> enum_names_;
  /// The marks of missing cells among the stored numbers.
  std::vector<double> marks_;
  double scale_ = 1;
  double offset_ = 0;
  CellReader cells_;
  /// The rows that are being read.
  std::size_t first_row_ = 0;
  std::size_t rows_ = 0;
};

}  // namespace mixden::detail
