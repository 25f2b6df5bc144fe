#pragma once

#include "keras/context.hpp"
#include "keras/settings.hpp"
#include "keras/wiring.hpp"

// Runs the steps of a Keras model, outermost or nested, on traced values.
namespace mixden::detail::keras {

/// What a model declares about one of its inputs.
struct InputSpec {
  /// As Keras gives it: with the rows first, and null for an extent that is not fixed. All null if it was never built.
  Json shape;
  std::optional<DType> dtype;
};

InputSpec read_input(const Wiring& wiring, std::size_t index, Version version);

/// Reads the settings that a model has beside its layers, and tells whether it is frozen.
bool read_model_settings(Settings& model);

/// The model's outputs for these inputs, both in the order of the wiring.
Values run_steps(const Wiring& wiring, const Values& inputs, bool is_inference, Context& context);

Outputs named_outputs(const Wiring& wiring, const Values& outputs);

}  // namespace mixden::detail::keras
