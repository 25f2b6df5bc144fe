#pragma once

#include "keras/call.hpp"

// A Keras mask follows only the tensors behind its Masking layer. Our padding removes a step from the whole model. The
// two agree if every layer that carries something from step to step gets the mask of all padded inputs.
namespace mixden::detail::keras {

/// Makes `padding` that of the input which `x` is, and gives the mask for it.
Mask mask_padding(Call& call, const Value& x, double padding);

/// The mask that a merging layer gives its result.
Mask merged_mask(const Call& call, const Values& inputs);

/// Notes a layer whose result depends on which steps are skipped.
void note_mask_user(const Call& call, const Mask& mask);

/// Throws DataError if Keras gives one of those layers other steps than we would.
void check_mask_users(const Context& context);

}  // namespace mixden::detail::keras
