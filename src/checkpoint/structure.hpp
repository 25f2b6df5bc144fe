#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <string>

#include "state/archive.hpp"

// The part of the file format that is JSON, apart from HDF5. docs/format.md specifies it.
namespace mixden::detail {

inline constexpr int format_version = 1;
inline constexpr std::size_t max_structure_bytes = std::size_t{1} << 28U;
inline constexpr std::size_t max_paths = 1'000'000;

/// An entry as a dataset.
struct Array {
  enum class Type { float32, float64, int64, text };

  Type type;
  /// For text, one extent: the length in bytes.
  std::vector<std::uint64_t> shape;
  const void* data = nullptr;
  std::size_t bytes = 0;
};

std::string_view name_of(Array::Type type);

/// A view of the entry's values, which the entry must outlive.
Array array_of(const Entry& entry);

std::string write_structure(const Archive& archive);

/// Fills `to` with the dataset at a path, which must be as `expected` says and have the digest.
using ArrayReader =
    std::function<void(const std::string& path, const Array& expected, const std::string& digest, void* to)>;

/// The text is not trusted: DataError tells what is wrong with it. All entries together may take `most_bytes`.
Archive read_structure(std::string_view text, std::size_t most_bytes, const ArrayReader& read_array);

}  // namespace mixden::detail
