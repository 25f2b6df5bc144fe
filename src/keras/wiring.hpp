#pragma once

#include <string>
#include <vector>

#include "keras/settings.hpp"

// How a Keras model's layers are connected, in one form for Sequential and Functional models of both versions.
namespace mixden::detail::keras {

/// The result of one call of a layer.
struct Port {
  std::size_t layer;
  std::size_t call = 0;
  std::size_t output = 0;
};

struct Wiring {
  struct Entry {
    Settings settings;
    /// The inputs of each call.
    std::vector<std::vector<Port>> calls{};
  };

  std::vector<Entry> layers;
  std::vector<Port> inputs;
  std::vector<Port> outputs;
  /// Each input's shape as Keras gives it: with the rows first, and null for an extent that is not fixed.
  std::vector<Json> input_shapes;
};

bool is_model(const Settings& settings);

/// It refers to the JSON. Throws DataError for a call with an argument that is not supported.
Wiring read_wiring(const Json& model, bool is_keras3);

/// Whether it is one of the operations into which Keras 3 expands a Masking layer.
bool computes_mask(const Settings& settings);

}  // namespace mixden::detail::keras
