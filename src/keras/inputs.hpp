#pragma once

#include "keras/context.hpp"
#include "keras/wiring.hpp"

// The inputs of a model: their types, and which of them are sequences.
namespace mixden::detail::keras {

/// Both are in the order of the wiring.
struct Inputs {
  /// What our model takes.
  std::vector<Tensor> tensors;
  /// What Keras's layers get, once it has converted those to the declared type.
  Values values;
};

/// For the outermost model.
Inputs make_inputs(const Wiring& wiring, const Context& context);

/// For a nested model, within which they stand for these arguments.
Inputs stand_ins(const Wiring& wiring, const Values& arguments, Version version);

}  // namespace mixden::detail::keras
