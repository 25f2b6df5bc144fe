#pragma once

#include <functional>
#include <string>
#include <vector>

#include "mixden/tensor.hpp"

namespace mixden {

/// A table's features by their kind, as an estimator's network gets them: traced, per-row and float32. A tensor is
/// undefined if the table has nothing of its kind.
struct Features {
  struct Category {
    std::string name;
    /// A scalar below `count`, for an Embedding. The last code is that of rare and unseen categories.
    Tensor code;
    int count = 0;
  };

  /// The numbers and the times of the dates, standardised. The training mean stands in for a missing one.
  Tensor numbers{};
  std::vector<std::string> number_names{};
  /// For each of those that was ever missing in training, whether it is; standardised.
  Tensor gaps{};
  /// The sines and cosines of the dates' time of day, day of the week and time of year; standardised.
  Tensor cycles{};
  std::vector<Category> categories{};
  /// All of it in one vector, with a standardised indicator for each category.
  Tensor flat{};
};

/// What the options and the search ask of a trunk. It may disregard any of them.
struct TrunkSettings {
  std::vector<int> hidden{};
  double dropout = 0;
  /// Whether to add learnt sines of each value.
  bool periodic = false;
};

/// From the features to the vector that the head reads. It is called for each network of the search and of an ensemble,
/// on several threads at once, so it must make new layers each time.
///
///     options.trunk = [](const md::Features& features, const md::TrunkSettings&) {
///       return md::Dense(32, md::tanh)(features.flat);
///     };
using Trunk = std::function<Tensor(const Features& features, const TrunkSettings& settings)>;

/// The estimator's own: dense layers with SiLU over `features.flat`.
Tensor dense_trunk(const Features& features, const TrunkSettings& settings);

}  // namespace mixden
