#include "data/hdf5_part.hpp"

#include <algorithm>
#include <array>

#include "core/fail.hpp"
#include "core/text.hpp"
#include "data/cells.hpp"
#include "data/limits.hpp"

namespace mixden::detail {
namespace {

using namespace hdf5;
using OwnedText = std::unique_ptr<char, herr_t (*)(void*)>;

/// Empty unless the object has such an attribute of a few numbers.
std::vector<double> numbers_attribute(hid_t object, const char* name) {
  constexpr hssize_t most = 16;
  if (H5Aexists(object, name) <= 0) return {};
  const Id attribute(H5Aopen(object, name, H5P_DEFAULT), unreadable);
  const H5T_class_t kind = H5Tget_class(Id(H5Aget_type(attribute), unreadable));
  const hssize_t count = H5Sget_simple_extent_npoints(Id(H5Aget_space(attribute), unreadable));
  if ((kind != H5T_INTEGER && kind != H5T_FLOAT) || count < 1 || count > most)
    fail<DataError>("an attribute \"{}\" is not a number", name);
  std::vector<double> values(count);
  check(H5Aread(attribute, H5T_NATIVE_DOUBLE, values.data()), unreadable);
  return values;
}

/// Without a _FillValue, netCDF fills with a number that depends on the type: NC_FILL_SHORT and so on.
std::optional<double> default_fill(hid_t dataset) {
  constexpr std::array fills{-32767.0, 65535.0, -2147483647.0, 4294967295.0, -0x1p63, 0x1p64, 9.9692099683868690e36};
  double fill = 0;
  const bool has_fill = H5Pget_fill_value(Id(H5Dget_create_plist(dataset), unreadable), H5T_NATIVE_DOUBLE, &fill) >= 0;
  return has_fill && std::ranges::count(fills, fill) > 0 ? std::optional(fill) : std::nullopt;
}

}  // namespace

std::optional<std::string> text_attribute(hid_t object, const char* name) {
  if (H5Aexists(object, name) <= 0) return std::nullopt;
  const Id attribute(H5Aopen(object, name, H5P_DEFAULT), unreadable);
  const Id type(H5Aget_type(attribute), unreadable);
  if (H5Tget_class(type) != H5T_STRING || H5Tget_size(type) > max_field_bytes ||
      H5Sget_simple_extent_npoints(Id(H5Aget_space(attribute), unreadable)) != 1) {
    return std::nullopt;
  }
  if (H5Tis_variable_str(type) > 0) {
    char* text = nullptr;
    check(H5Aread(attribute, type, static_cast<void*>(&text)), unreadable);
    return text ? OwnedText(text, H5free_memory).get() : "";
  }
  std::vector<char> text(H5Tget_size(type) + 1);
  check(H5Aread(attribute, type, text.data()), unreadable);
  return text.data();
}

Hdf5Part::Hdf5Part(Place place, hid_t type, const std::string& name, const std::vector<std::string>& missing,
                   bool as_stored)
    : place_(std::move(place)), kind_(H5Tget_class(type)), cells_({}, missing) {
  if (kind_ != H5T_INTEGER && kind_ != H5T_FLOAT && kind_ != H5T_ENUM && kind_ != H5T_STRING)
    fail<DataError>("\"{}\" holds neither numbers nor texts", printable(name));
  if (kind_ == H5T_STRING) {
    characters_ = H5Tget_cset(type);
    if (H5Tis_variable_str(type) <= 0) text_bytes_ = H5Tget_size(type);
    if (text_bytes_ > max_field_bytes)
      fail<DataError>("the texts of \"{}\" are past the limit of {} bytes a field", printable(name), max_field_bytes);
    return;
  }
  is_signed_ = kind_ == H5T_INTEGER && H5Tget_sign(type) == H5T_SGN_2;
  for (const std::string& mark : missing) marks_.push_back(number_of_mark(mark, '.'));
  if (!as_stored && kind_ == H5T_ENUM) take_enum(type);
  if (!as_stored && kind_ != H5T_ENUM && place_.field.empty()) take_conventions();
  if (kind_ != H5T_FLOAT || H5Tget_size(type) != sizeof(float)) return;
  for (double& mark : marks_) mark = static_cast<float>(mark);
}

void Hdf5Part::take_enum(hid_t type) {
  const Id base(H5Tget_super(type), unreadable);
  for (int k = 0; k < H5Tget_nmembers(type); ++k) {
    const OwnedText name(H5Tget_member_name(type, k), H5free_memory);
    double value = 0;
    if (!name || H5Tget_size(type) > sizeof(value)) failed(unreadable);
    check(H5Tget_member_value(type, k, &value), unreadable);
    check(H5Tconvert(base, H5T_NATIVE_DOUBLE, 1, &value, nullptr, H5P_DEFAULT), unreadable);
    enum_names_.emplace(value, name.get());
  }
  // This is how h5py stores a bool.
  if (enum_names_ == decltype(enum_names_){{0, "FALSE"}, {1, "TRUE"}}) enum_names_.clear();
}

/// Reads netCDF's attributes: the fill values, and the packing, in which a value is the stored number times the scale,
/// plus the offset.
void Hdf5Part::take_conventions() {
  const hid_t dataset = *place_.dataset;
  for (const char* name : {"_FillValue", "missing_value"}) {
    for (const double mark : numbers_attribute(dataset, name)) marks_.push_back(mark);
  }
  if (const std::optional<double> fill = default_fill(dataset)) marks_.push_back(*fill);
  if (const std::vector<double> scale = numbers_attribute(dataset, "scale_factor"); !scale.empty()) scale_ = scale[0];
  if (const std::vector<double> offset = numbers_attribute(dataset, "add_offset"); !offset.empty()) offset_ = offset[0];
}

void Hdf5Part::read_as(hid_t element, void* to) const {
  const Id space(H5Dget_space(*place_.dataset), unreadable);
  std::array<hsize_t, 2> start{first_row_, 0};
  std::array<hsize_t, 2> count{rows_, place_.width};
  if (place_.is_transposed) {
    std::ranges::reverse(start);
    std::ranges::reverse(count);
  }
  check(H5Sselect_hyperslab(space, H5S_SELECT_SET, start.data(), nullptr, count.data(), nullptr), unreadable);
  const Id memory(H5Screate_simple(H5Sget_simple_extent_ndims(space), count.data(), nullptr), unreadable);
  const Id type(place_.field.empty() ? H5Tcopy(element) : H5Tcreate(H5T_COMPOUND, H5Tget_size(element)), unreadable);
  if (!place_.field.empty()) check(H5Tinsert(type, place_.field.c_str(), 0, element), unreadable);
  check(H5Dread(*place_.dataset, type, memory, space, H5P_DEFAULT, to), unreadable);
}

std::vector<std::string> Hdf5Part::read_texts() const {
  std::vector<std::string> texts(rows_ * place_.width);
  if (kind_ == H5T_ENUM) {
    std::vector<double> values(texts.size());
    read_as(H5T_NATIVE_DOUBLE, values.data());
    std::ranges::transform(values, texts.begin(), [&](double value) {
      const auto found = enum_names_.find(value);
      return found == enum_names_.end() ? fmt::format("{}", value) : found->second;
    });
    return texts;
  }
  const Id type(H5Tcopy(H5T_C_S1), unreadable);
  check(H5Tset_cset(type, characters_), unreadable);
  check(H5Tset_size(type, text_bytes_ == 0 ? H5T_VARIABLE : text_bytes_ + 1), unreadable);
  if (text_bytes_ == 0) {
    std::vector<char*> pointers(texts.size());
    read_as(type, static_cast<void*>(pointers.data()));
    for (std::size_t k = 0; k < texts.size(); ++k) {
      if (const OwnedText text(pointers[k], H5free_memory); text) texts[k] = text.get();
    }
  } else {
    std::vector<char> bytes(texts.size() * (text_bytes_ + 1));
    read_as(type, bytes.data());
    for (std::size_t k = 0; k < texts.size(); ++k) texts[k] = &bytes[k * (text_bytes_ + 1)];
  }
  return texts;
}

/// Gives each integer that float64 would round its digits as a text, since it may be an identifier.
template <class Whole>
void Hdf5Part::keep_digits(hid_t type, std::span<Table::Column> columns) const {
  std::vector<Whole> whole(rows_ * place_.width);
  read_as(type, whole.data());
  for (std::size_t k = 0; k < columns.size(); ++k) {
    for (std::size_t row = 0; row < rows_; ++row) {
      if (!(std::abs(columns[k].values[row]) >= first_inexact)) continue;
      columns[k].texts.resize(rows_);
      columns[k].texts[row] = std::to_string(whole[index(row, k)]);
    }
  }
}

void Hdf5Part::read_numbers(std::span<Table::Column> columns) const {
  std::vector<double> values(rows_ * place_.width);
  read_as(H5T_NATIVE_DOUBLE, values.data());
  for (const double mark : marks_) std::ranges::replace(values, mark, NAN);
  const bool is_packed = scale_ != 1 || offset_ != 0;
  if (is_packed) std::ranges::for_each(values, [&](double& value) { value = value * scale_ + offset_; });
  for (std::size_t k = 0; k < columns.size(); ++k) {
    columns[k].values.resize(rows_);
    for (std::size_t row = 0; row < rows_; ++row) columns[k].values[row] = values[index(row, k)];
  }
  const auto is_inexact = [](double value) { return std::abs(value) >= first_inexact; };
  if (kind_ != H5T_INTEGER || is_packed || std::ranges::none_of(values, is_inexact)) return;
  is_signed_ ? keep_digits<std::int64_t>(H5T_NATIVE_INT64, columns)
             : keep_digits<std::uint64_t>(H5T_NATIVE_UINT64, columns);
}

void Hdf5Part::read(std::size_t first_row, std::size_t rows, std::span<Table::Column> columns) {
  first_row_ = first_row;
  rows_ = rows;
  const bool has_texts = kind_ == H5T_STRING || !enum_names_.empty();
  const std::vector<std::string> texts = has_texts ? read_texts() : std::vector<std::string>();
  if (!has_texts) read_numbers(columns);
  for (std::size_t k = 0; k < columns.size(); ++k) {
    Table::Column& column = columns[k];
    for (std::size_t row = 0; has_texts && row < rows; ++row) cells_.add(texts[index(row, k)], column);
    if (!column.texts.empty()) column.texts.resize(rows);
    for (std::size_t row = 0; row < column.verbatim.size(); ++row)
      column.verbatim[row] = has_texts ? texts[index(row, k)] : label_at(column, row);
  }
}

}  // namespace mixden::detail
