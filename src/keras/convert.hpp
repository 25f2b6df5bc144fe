#pragma once

#include <optional>
#include <vector>

#include "keras/file.hpp"
#include "keras/settings.hpp"
#include "mixden/layout.hpp"

// One Keras layer as one of ours.
namespace mixden::detail::keras {

/// A Keras tensor. Ours leave out the axis of rows, and that of time if it has one.
struct Value {
  Tensor tensor;
  bool has_time = false;
};

struct Converted {
  Layer layer;
  /// What its inputs are cast to.
  DType dtype;
  /// Whether Keras gives only the last step.
  bool ends_time = false;
};

/// A layer for inputs like these, with its weights in place. Throws DataError for what is not supported.
Converted convert(Settings& settings, const std::vector<Value>& inputs, const std::vector<Weights>& weights);

bool is_recurrent(const Settings& settings);

/// Whether it is a layer of TensorFlow Probability that only turns its inputs into a distribution.
bool is_distribution_layer(Settings& settings);

/// The name of the preset that a layer's class calls for and its number of components, where the class tells.
std::optional<std::pair<std::string, int>> layout_of(Settings& settings);

}  // namespace mixden::detail::keras
