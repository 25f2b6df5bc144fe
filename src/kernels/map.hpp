#pragma once

#include <optional>
#include <string_view>

#include "kernels/lines.hpp"
#include "mixden/shape.hpp"

// Each function that works element by element, with its number of arguments. `chain(g, d)` is g·d, but 0 where g is
// 0, so that a branch which was not taken cannot turn a gradient into NaN. `f_slope(g, y)` is g·f′(x) for y = f(x).
// `stirling(x)` is lgamma(x) − ((x − ½) log x − x + ½ log 2π), and `stirling_derivative` its derivative; with
// `log1pmx(x)` = log(1 + x) − x they give densities in which no large terms cancel. `erfcx(x)` is exp(x²) erfc(x).
// The gamma functions and `erfcx` are NaN below 0.
// clang-format off
#define MIXDEN_MAPS(X)                                                                                          \
  X(negate, 1) X(abs, 1) X(floor, 1) X(square, 1) X(sqrt, 1) X(exp, 1) X(expm1, 1) X(log, 1) X(log1p, 1)        \
  X(log1pmx, 1) X(sin, 1) X(cos, 1) X(erfc, 1) X(erfcx, 1) X(lgamma, 1) X(digamma, 1) X(stirling, 1)            \
  X(stirling_derivative, 1) X(tanh, 1) X(sigmoid, 1) X(softplus, 1) X(relu, 1) X(elu, 1)                        \
  X(add, 2) X(subtract, 2) X(multiply, 2) X(divide, 2) X(maximum, 2) X(minimum, 2) X(less, 2) X(less_equal, 2)  \
  X(equal, 2) X(chain, 2) X(tanh_slope, 2) X(sigmoid_slope, 2) X(softplus_slope, 2) X(relu_slope, 2)            \
  X(elu_slope, 2) X(where, 3)
// clang-format on

namespace mixden::detail {

enum class Map {
#define MIXDEN_ENUMERATE(name, arguments) name,
  MIXDEN_MAPS(MIXDEN_ENUMERATE)
#undef MIXDEN_ENUMERATE
};

std::string_view name_of(Map map);
int arity_of(Map map);
std::optional<Map> map_named(std::string_view name);

/// The plain definition, which concrete tensors use and the vector kernels are tested against.
double evaluate(Map map, double a, double b, double c);

/// The vector kernel for the best instruction set. Its output may be one of its inputs.
LineKernel map_kernel(Map map, DType dtype);

}  // namespace mixden::detail
