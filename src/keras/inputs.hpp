#pragma once

#include "keras/context.hpp"
#include "keras/wiring.hpp"

// The inputs of a model: their types, and which of them are sequences.
namespace mixden::detail::keras {

/// Both lists are in the order of the wiring's inputs.
struct Inputs {
  /// What our model takes.
  std::vector<Tensor> tensors;
  /// What Keras's layers get, once it has converted those to the declared type.
  Values values;
};

/// The inputs of the outermost model.
Inputs make_inputs(const Wiring& wiring, const Context& context);

/// The inputs of a nested model, which stand for these arguments within it.
Inputs stand_ins(const Wiring& wiring, const Values& arguments, Version version);

}  // namespace mixden::detail::keras
