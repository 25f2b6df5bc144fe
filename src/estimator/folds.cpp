#include "estimator/folds.hpp"

#include "data/permutation.hpp"

namespace mixden::detail {

Fold fold_of(std::size_t rows, std::size_t pieces, std::size_t piece, bool is_time_series, std::uint64_t key) {
  const Permutation order = is_time_series ? Permutation() : Permutation(rows, key);
  const std::size_t first = rows * piece / pieces;
  const std::size_t end = rows * (piece + 1) / pieces;
  Fold fold;
  for (std::size_t k = 0; k < (is_time_series ? end : rows); ++k)
    (k >= first && k < end ? fold.held : fold.kept).push_back(order[k]);
  return fold;
}

}  // namespace mixden::detail
