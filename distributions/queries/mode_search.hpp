#pragma once

#include "distributions/impl.hpp"
#include "distributions/queries/landscape.hpp"

// How to find the modes of one member of a distribution from its packed float64 parameters. The distribution may be
// traced. A kind without a search is an ArgumentError.
namespace mixden::detail {

struct ModeSearch {
  Tensor parameters;
  /// Gives at least the highest `count`, ranked.
  std::function<std::vector<Mode>(const double* parameters)> run;
};

ModeSearch mode_search(const Distribution& distribution, int count);

struct HighestModeSearch {
  Tensor parameters;
  /// Writes NaN if there is no mode. The function holds its working memory, so each thread needs a copy. It does not
  /// allocate if every independent block is a mixture of normals or multivariate t's.
  std::function<void(const double* parameters, double* mode)> run;
};

HighestModeSearch highest_mode_search(const Distribution& distribution);

/// Throws NumericError unless the law accepts the parameters.
void check_accepts(const Law& law, const double* p);

}  // namespace mixden::detail
