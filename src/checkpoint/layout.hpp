#pragma once

#include <algorithm>
#include <bit>

#include "checkpoint/structure.hpp"
#include "core/hdf5.hpp"

// How an Array lies in HDF5, for the writer and the reader alike.
namespace mixden::detail::hdf5 {

inline constexpr const char* version_attribute = "mixden_format_version";
inline constexpr const char* digest_attribute = "mixden_structure_digest";
inline constexpr const char* structure_dataset = ".structure";

static_assert(std::endian::native == std::endian::little, "digests are of little-endian bytes");

/// Text is one fixed-length string, since variable-length ones lie in a heap that has no checksum.
/// HDF5 has no string of length 0, so the empty text is one zero byte.
inline Id type_of(const Array& array) {
  if (array.type != Array::Type::text) {
    const hid_t type = array.type == Array::Type::float32   ? H5T_IEEE_F32LE
                       : array.type == Array::Type::float64 ? H5T_IEEE_F64LE
                                                            : H5T_STD_I64LE;
    return {H5Tcopy(type), "cannot make a type"};
  }
  Id type(H5Tcopy(H5T_C_S1), "cannot make a type");
  check(H5Tset_size(type, std::max<std::size_t>(array.bytes, 1)), "cannot make a type");
  check(H5Tset_strpad(type, H5T_STR_NULLPAD), "cannot make a type");
  return type;
}

inline Id space_of(const Array& array) {
  const std::vector<hsize_t> extents(array.shape.begin(), array.shape.end());
  const bool is_scalar = extents.empty() || array.type == Array::Type::text;
  return {
      is_scalar ? H5Screate(H5S_SCALAR) : H5Screate_simple(static_cast<int>(extents.size()), extents.data(), nullptr),
      "cannot make a dataspace"};
}

}  // namespace mixden::detail::hdf5
