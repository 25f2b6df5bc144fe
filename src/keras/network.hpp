#pragma once

#include "keras/context.hpp"
#include "keras/settings.hpp"
#include "keras/wiring.hpp"

// Runs the steps of a Keras model, outermost or nested, on traced values.
namespace mixden::detail::keras {

/// Reads the settings that a model has beside its layers, and tells whether it is frozen.
bool read_model_settings(Settings& model);

/// The model's outputs for these inputs, both in the order of the wiring.
Values run_steps(const Wiring& wiring, const Values& inputs, bool is_inference, Context& context);

Outputs named_outputs(const Wiring& wiring, const Values& outputs);

}  // namespace mixden::detail::keras
