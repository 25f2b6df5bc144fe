#pragma once

#include <functional>
#include <string>
#include <vector>

#include "mixden/tensor.hpp"

namespace mixden {

/// A table's features by their kind, as an estimator's network gets them: traced, per-row and float32. A tensor is
/// undefined if the table has nothing of its kind. In training some cells are hidden at random, so that the network
/// learns what to predict without them.
struct Features {
  struct Category {
    std::string name;
    /// A scalar below `count`, for an Embedding. The last code is that of unknown categories.
    Tensor code;
    int count = 0;
  };

  /// The numeric features and the dates' times, scaled to about 0 ± 1, with long tails drawn in. A value is clamped
  /// near the range of training, and an unknown one is 0.
  Tensor numbers{};
  std::vector<std::string> number_names{};
  /// For each of `numbers`, 1 if it is unknown and else 0.
  Tensor gaps{};
  /// The sines and cosines of the dates' time of day, day of the week and time of year.
  Tensor cycles{};
  std::vector<Category> categories{};
  /// All features in one vector, with learnt curves for each number, and indicators or a learnt vector for each
  /// category.
  Tensor flat{};
};

/// What the options and the search ask of a trunk. It may disregard any of them.
struct TrunkSettings {
  std::vector<int> hidden{};
  double dropout = 0;
};

/// From the features to the vector that the head reads. It is called for each network of the search and of an ensemble,
/// on several threads at once, so it must make new layers each time.
///
///     options.trunk = [](const md::Features& features, const md::TrunkSettings&) {
///       return md::Dense(32, md::tanh)(features.flat);
///     };
using Trunk = std::function<Tensor(const Features& features, const TrunkSettings& settings)>;

/// The default trunk: dense layers with SiLU over `features.flat`.
Tensor dense_trunk(const Features& features, const TrunkSettings& settings);

}  // namespace mixden
