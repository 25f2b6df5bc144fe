#pragma once

#include "keras/call.hpp"

// A Keras mask follows only the tensors behind its Masking layer. Our padding removes a step from the whole model. The
// two agree if every layer that carries something from step to step gets the mask of all padded inputs.
namespace mixden::detail::keras {

/// Records `padding` for the model input that `x` is, and returns the mask of that input.
Mask mask_padding(Call& call, const Value& x, double padding);

/// The mask that a merging layer gives its result.
Mask merged_mask(const Call& call, const Values& inputs);

/// Notes a layer whose result depends on which steps are skipped.
void note_mask_user(const Call& call, const Mask& mask);

/// Throws DataError if Keras gives a layer noted by `note_mask_user` other steps than mixden would.
void check_mask_users(const Context& context);

/// Notes a layer that carries something from step to step, and that Keras runs over masked steps like any others.
void note_mask_ignorer(const Call& call, const Value& x);

// Within a row of fixed shape no place can be removed, so there a mask is a tensor, which follows the values.

/// The tensor of a window mask: 0 where `x` is `masked`, and 1 elsewhere.
Tensor differs(const Tensor& x, double masked);

/// Gives the results the window mask of the call's input, if Keras does. Throws DataError unless the layer is known to
/// pass it on, to drop it or to use it.
void follow_window_mask(const Call& call, Values& results);

}  // namespace mixden::detail::keras
