#pragma once

#include <functional>

#include "mixden/fit.hpp"

namespace mixden::detail {

/// Training rows that are made when a batch needs them.
struct DrawnRows {
  std::size_t per_epoch;
  /// `count` rows of an epoch, from the position `first` on. The same arguments must give the same rows.
  std::function<RowBlock(std::int64_t epoch, std::size_t first, std::size_t count)> draw;
};

/// As `fit`, without validation, sample weights or a cluster.
History fit_drawn(Model& model, const DrawnRows& rows, const FitOptions& options);

}  // namespace mixden::detail
