#pragma once

#include <vector>

#include "mixden/heads.hpp"
#include "mixden/parameter.hpp"

// What the layers and combinators that take a Head have in common.

namespace mixden::detail {

/// Throws ArgumentError unless the head has a positive width and a `build` function.
void check_head(const Head& head);
/// Also throws for an empty list.
void check_heads(const std::vector<Head>& heads);

/// `head.start(position)`, or zeros if the head has no `start`. Throws ShapeError unless that fills the head's width.
std::vector<double> starting_outputs(const Head& head, double position = 0.5);

/// Initializes a parameter to these values, which must fill it.
Initializer fixed_initializer(const std::vector<double>& start);

}  // namespace mixden::detail
