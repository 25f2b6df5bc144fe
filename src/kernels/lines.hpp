#pragma once

#include <cstddef>

namespace mixden::detail {

/// The most rows that go through a graph together.
inline constexpr int tile_rows = 64;

/// The operands of a kernel. A line is one number for each row of a tile, contiguous and padded to whole vectors.
/// The kernel does the same job `items` times, each time on `inputs` lines followed by `outputs` lines.
struct Lines {
  /// The address of each line, item after item.
  void* const* table;
  int items;
  int inputs;
  int outputs;
  /// How many lanes of each line hold rows. The rest hold anything, and a kernel may overwrite them.
  std::size_t rows;

  template <class T>
  T* const* item(int index) const {
    return reinterpret_cast<T* const*>(table) + static_cast<std::ptrdiff_t>(index) * (inputs + outputs);
  }
};

using LineKernel = void (*)(const Lines&);

}  // namespace mixden::detail
