#pragma once

#include "distributions/impl.hpp"

// A mixture usually draws from all of its components and keeps one draw, since that vectorises. Where each draw is
// made row by row, it is quicker to choose the component first.
namespace mixden::detail {

bool is_drawn_row_by_row(const Distribution& components);

/// The entry of the last batch axis at which `one_hot` is 1. The leading axes of `one_hot` become batch axes.
Distribution chosen_component(const Distribution& components, const Tensor& one_hot);

}  // namespace mixden::detail
