#pragma once

#include <optional>
#include <string>
#include <vector>

#include "keras/config.hpp"
#include "keras/file.hpp"

// How a Keras model's layers are connected, in one form for Sequential and Functional models of both versions.
namespace mixden::detail::keras {

/// One of the results of a step.
struct Port {
  std::size_t step;
  std::size_t output = 0;
};

/// An input, or one call of a layer or operation.
struct Step {
  Entry entry;
  /// The arguments as the file has them, except that each tensor is replaced; see `port_number`.
  Json positional = Json::array();
  Json keywords = Json::object();
  std::vector<Port> ports{};
  /// Whether its result serves only as some layer's `mask`.
  bool is_for_mask = true;
};

/// The position in `Step::ports` of an argument that is a tensor.
std::optional<std::size_t> port_number(const Json& argument);

/// A call of the layer on the result of that step, with no other argument.
Step step_after(const Entry& layer, std::size_t step);

struct Wiring {
  /// An input or output.
  struct End {
    /// Its key in a dict, or else the name of its layer.
    std::string name;
    Port port;
    bool is_in_dict = false;
  };

  std::vector<Step> steps;
  /// All steps but the inputs, each after those that it reads.
  std::vector<std::size_t> order;
  /// As Keras numbers them, which for a dict is in alphabetical order.
  std::vector<End> inputs;
  std::vector<End> outputs;
  /// In a Sequential, each step takes all that the one before gives, which is supported only if that is one tensor.
  bool is_sequential = false;
  /// Of a Sequential without an InputLayer: the shape that it was built for, or null.
  Json implied_shape;
};

/// The result refers to the model's JSON, which must outlive it. Throws DataError unless every step is fed by the
/// inputs and feeds an output.
Wiring read_wiring(const Entry& model, Version version);

}  // namespace mixden::detail::keras
