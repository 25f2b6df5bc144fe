#pragma once

#include <vector>

#include "kernels/curves.hpp"
#include "mixden/layer.hpp"

// Tables of learnt vectors, one for each category or for each knot along a number. They give a network the sharp
// effects that trees find, and would also let it learn its rows by heart. So each is a random effect, trained by
// variational inference: in training a vector is blurred by what its rows leave uncertain, and the loss pays for its
// distance from a standard normal prior. A feature whose detail does not pay for itself then stays at 0.
namespace mixden::detail {

inline constexpr int category_effect_width = 10;

/// From a category's code, and the number of training rows that have it, which is 0 for an unknown one.
TensorLayer category_effect(int codes);

/// From a vector of numbers to a piecewise-linear curve of each. Each has ascending knots, at least two.
TensorLayer curves(std::vector<std::vector<double>> knots, double rows);

}  // namespace mixden::detail
