#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

namespace mixden::detail {

struct Fold {
  std::vector<std::size_t> kept;
  std::vector<std::size_t> held;
};

/// Cuts the rows into `pieces` at random, and holds one out. For a time series, the pieces are consecutive, and only
/// earlier ones are kept.
Fold fold_of(std::size_t rows, std::size_t pieces, std::size_t piece, bool is_time_series, std::uint64_t key);

}  // namespace mixden::detail
