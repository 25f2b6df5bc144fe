#include "data/split.hpp"

#include <algorithm>
#include <cmath>

#include "core/fail.hpp"
#include "core/hash.hpp"

namespace mixden::detail {

Split::Split(std::size_t rows, double share, bool tail, std::uint64_t seed) : rows_(rows), training_rows_(rows) {
  require(share >= 0 && share < 1, "validation_split", share, "at least 0 and below 1");
  if (rows == 0) fail<DataError>("there are no rows to train on");
  if (share == 0) return;
  if (rows == 1) fail<DataError>("one row cannot be split for validation (validation_split is {})", share);
  training_rows_ -= std::clamp<std::size_t>(std::llround(share * static_cast<double>(rows)), 1, rows - 1);
  if (!tail) order_ = Permutation(rows, mix(seed, "validation"));
}

std::vector<bool> Split::training_marks() const {
  std::vector<bool> marks(rows_, true);
  for (std::size_t index = 0; index < validation_rows(); ++index) marks[validation_row(index)] = false;
  return marks;
}

}  // namespace mixden::detail
