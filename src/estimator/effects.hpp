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

/// A layer that gives a category's vector. It takes the code, and the number of training rows that have that code,
/// which is 0 for an unknown category.
TensorLayer category_effect(int codes);

/// A layer that gives `curve_width` piecewise-linear curves of each number in a vector. Each number has at least two
/// ascending knots. `rows` is the number of independent training rows.
TensorLayer curves(std::vector<std::vector<double>> knots, double rows);

}  // namespace mixden::detail
