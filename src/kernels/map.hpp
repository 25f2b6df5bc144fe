#pragma once

#include <optional>
#include <string_view>

#include "kernels/lines.hpp"
#include "mixden/shape.hpp"

// The functions that work element by element. A row has the name, which saved files hold; the number of arguments; the
// value at the doubles (a, b, c), which map.cpp compiles; and the same for vectors, which map_kernels.cpp compiles.
//
// `chain(g, d)` is g·d, but 0 where g is 0, so that a branch which was not taken cannot turn a gradient into NaN.
// `f_slope(g, y)` is g·f′(x) for y = f(x).
// `stirling(x)` is lgamma(x) − ((x − ½) log x − x + ½ log 2π), and `stirling_derivative` its derivative; with
// `log1pmx(x)` = log(1 + x) − x they give densities in which no large terms cancel. `erfcx(x)` is exp(x²) erfc(x).
// The gamma functions and `erfcx` are NaN below 0.
// clang-format off
#define MIXDEN_MAPS(X)                                                                                      \
  X(negate, 1, -a, hn::Neg(a))                                                                              \
  X(abs, 1, std::abs(a), hn::Abs(a))                                                                        \
  X(floor, 1, std::floor(a), hn::Floor(a))                                                                  \
  X(square, 1, a * a, hn::Mul(a, a))                                                                        \
  X(sqrt, 1, std::sqrt(a), hn::Sqrt(a))                                                                     \
  X(exp, 1, std::exp(a), M::exp(a))                                                                         \
  X(expm1, 1, std::expm1(a), M::expm1(a))                                                                   \
  X(log, 1, std::log(a), M::log(a))                                                                         \
  X(log1p, 1, std::log1p(a), M::log1p(a))                                                                   \
  X(log1pmx, 1, log1pmx(a), M::log1pmx(a))                                                                  \
  X(sin, 1, std::sin(a), M::sin(a))                                                                         \
  X(cos, 1, std::cos(a), M::cos(a))                                                                         \
  X(erfc, 1, std::erfc(a), M::erfc(a))                                                                      \
  X(erfcx, 1, erfcx(a), M::erfcx(a))                                                                        \
  X(lgamma, 1, log_gamma(a), M::lgamma(a))                                                                  \
  X(digamma, 1, std::log(a) - 0.5 / std::abs(a) + stirling_derivative(a), M::digamma(a))                    \
  X(stirling, 1, stirling(a), M::stirling(a))                                                               \
  X(stirling_derivative, 1, stirling_derivative(a), M::stirling_derivative(a))                              \
  X(tanh, 1, std::tanh(a), M::tanh(a))                                                                      \
  X(sigmoid, 1, (a < 0 ? std::exp(a) : 1) / (1 + std::exp(-std::abs(a))), M::sigmoid(a))                    \
  X(softplus, 1, std::max(a, 0.0) + std::log1p(std::exp(-std::abs(a))), M::softplus(a))                     \
  X(relu, 1, a < 0 ? 0 : a, M::relu(a))                                                                     \
  X(elu, 1, a < 0 ? std::expm1(a) : a, M::elu(a))                                                           \
  X(add, 2, a + b, hn::Add(a, b))                                                                           \
  X(subtract, 2, a - b, hn::Sub(a, b))                                                                      \
  X(multiply, 2, a * b, hn::Mul(a, b))                                                                      \
  X(divide, 2, a / b, hn::Div(a, b))                                                                        \
  X(maximum, 2, a < b || std::isnan(b) ? b : a, M::maximum(a, b))                                           \
  X(minimum, 2, b < a || std::isnan(b) ? b : a, M::minimum(a, b))                                           \
  X(less, 2, a < b ? 1 : 0, hn::IfThenElseZero(hn::Lt(a, b), one))                                          \
  X(less_equal, 2, a <= b ? 1 : 0, hn::IfThenElseZero(hn::Le(a, b), one))                                   \
  X(equal, 2, a == b ? 1 : 0, hn::IfThenElseZero(hn::Eq(a, b), one))                                        \
  X(chain, 2, chain(a, b), M::chain(a, b))                                                                  \
  X(tanh_slope, 2, chain(a, 1 - b * b), M::chain(a, hn::NegMulAdd(b, b, one)))                              \
  X(sigmoid_slope, 2, chain(a, b * (1 - b)), M::chain(a, hn::Mul(b, hn::Sub(one, b))))                      \
  X(softplus_slope, 2, chain(a, -std::expm1(-b)), M::chain(a, hn::Neg(M::expm1_of_negative(hn::Neg(b)))))   \
  X(relu_slope, 2, b > 0 ? a : 0, hn::IfThenElseZero(hn::Gt(b, zero), a))                                   \
  X(elu_slope, 2, b < 0 ? a * (b + 1) : a, hn::IfThenElse(hn::Lt(b, zero), hn::Mul(a, hn::Add(b, one)), a)) \
  X(where, 3, a == 0 ? c : b, hn::IfThenElse(hn::Eq(a, zero), c, b))
// clang-format on

namespace mixden::detail {

enum class Map {
#define MIXDEN_ENUMERATE(name, ...) name,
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
