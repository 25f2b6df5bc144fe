#pragma once

#include <map>
#include <string>
#include <vector>

#include "keras/value.hpp"
#include "keras/weight_index.hpp"
#include "mixden/layers.hpp"

namespace mixden::detail::keras {

/// What the steps of one import share, across all nested models.
struct Context {
  /// A mixden layer, which every call of the same Keras layer uses.
  struct Made {
    Entry entry;
    WeightSets weights;
    Layer layer;
  };

  /// A nested model, as it was built for inputs like these.
  struct Nested {
    Values inputs;
    bool is_inference;
    Layer model;
    Values outputs;
    std::size_t steps;
  };

  Version version;
  WeightIndex weights;
  /// For each input of the model that Keras masks, the value that stands for a missing step.
  std::map<std::size_t, double> paddings{};
  /// The layers whose result depends on which steps are skipped, each with its label and the mask that Keras gives it.
  std::vector<std::pair<std::string, Mask>> mask_users{};
  std::multimap<std::string, Made> layers{};
  std::multimap<const Json*, Nested> models{};
  /// The calls so far, with those in a nested model counted each time that it is called.
  std::size_t steps = 0;
};

}  // namespace mixden::detail::keras
