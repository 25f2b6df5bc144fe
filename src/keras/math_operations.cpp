// Element-wise operations, reductions and products with a constant matrix.
#include <cmath>

#include "core/shapes.hpp"
#include "keras/activations.hpp"
#include "keras/converters.hpp"

namespace mixden::detail::keras {
namespace {

using Binary = Tensor (*)(const Tensor&, const Tensor&);
using Reduction = Tensor (*)(const Tensor&, int);

template <class Function>
const Function* find(const std::map<std::string, Function>& table, const std::string& name) {
  const auto found = table.find(name);
  return found == table.end() ? nullptr : &found->second;
}

/// Unlike `pow`, it takes a negative base where the exponent is whole.
Tensor power(const Tensor& base, const Tensor& exponent) {
  constexpr double most_factors = 8;
  const double count = exponent.is_per_row() || exponent.rank() > 0 ? 0 : std::abs(exponent.item());
  if (count >= 1 && count <= most_factors && count == std::floor(count)) {
    Tensor product = base;
    for (int k = 1; k < count; ++k) product = product * base;
    return exponent.item() < 0 ? 1.0 / product : product;
  }
  const Tensor is_whole = equal(exponent, floor(exponent));
  const Tensor is_odd = equal(exponent - 2.0 * floor(0.5 * exponent), 1.0);
  return where(is_odd * (base < 0.0), -1.0, 1.0) * pow(where(is_whole, abs(base), base), exponent);
}

const std::map<std::string, Activation>& unary_functions() {
  static const std::map<std::string, Activation> table{{"negative", [](const Tensor& x) { return -x; }},
                                                       {"abs", mixden::abs},
                                                       {"absolute", mixden::abs},
                                                       {"square", square},
                                                       {"sqrt", mixden::sqrt},
                                                       {"rsqrt", [](const Tensor& x) { return 1.0 / sqrt(x); }},
                                                       {"reciprocal", [](const Tensor& x) { return 1.0 / x; }},
                                                       {"exp", mixden::exp},
                                                       {"expm1", mixden::expm1},
                                                       {"log", mixden::log},
                                                       {"log1p", mixden::log1p},
                                                       {"sin", mixden::sin},
                                                       {"cos", mixden::cos},
                                                       {"identity", linear},
                                                       {"stopgradient", stop_gradient}};
  return table;
}

std::optional<Value> binary(const std::string& name, Call& call) {
  static const std::map<std::string, Binary> arithmetic{{"add", mixden::operator+ },
                                                         {"subtract", mixden::operator- },
                                                          {"multiply", mixden::operator* },
                                                           {"divide", mixden::operator/ },
                                                            {"truediv", mixden::operator/ },
                                                             {"truedivide", mixden::operator/ },
                                                              {"maximum", maximum},
                                                              {"minimum", minimum},
                                                              {"pow", power},
                                                              {"power", power}};
  static const std::map<std::string, Binary> comparisons{
      {"less", mixden::operator<},
       {"lessequal", mixden::operator<= }, {"greater", mixden::operator> }, {"greaterequal", mixden::operator>= } };
  const Binary* comparison = find(comparisons, name);
  const Binary* function = comparison ? comparison : find(arithmetic, name);
  if (!function) return std::nullopt;
  const Values inputs{call.operand({"x1", "x"}), call.operand({"x2", "y"})};
  const std::vector<Tensor> parts = broadcastable(inputs);
  return Value{(*function)(parts[0], parts[1]), common_time(inputs),
               comparison ? Value::Kind::condition : Value::Kind::numbers};
}

std::optional<Value> reduction(const std::string& name, Call& call) {
  static const std::map<std::string, Reduction> table{{"sum", sum},
                                                      {"mean", mean},
                                                      {"max", max},
                                                      {"min", [](const Tensor& x, int axis) { return -max(-x, axis); }},
                                                      {"logsumexp", logsumexp}};
  const Reduction* function = find(table, name.starts_with("reduce") ? name.substr(6) : name);
  if (!function) return std::nullopt;
  const Value x = call.input();
  const int axis = call.axis(x);
  const Tensor result = (*function)(x.tensor, axis);
  return x.with(call.flag("keepdims", false) ? expand_dims(result, axis) : result);
}

Value softmax_along(Call& call, const Activation& function) {
  const Value x = call.input();
  // To TensorFlow null is the last axis, and to Keras 3 all of them.
  const int axis = !call.is_keras3() && call["axis"].is_null() ? -1 : call.axis(x, -1);
  return x.with(move_axis(function(move_axis(x.tensor, axis, -1)), -1, axis));
}

Value clip(Call& call) {
  const Values inputs{call.operand({"x", "t"}), call.operand({"x_min", "clip_value_min"}),
                      call.operand({"x_max", "clip_value_max"})};
  const std::vector<Tensor> parts = broadcastable(inputs);
  // The order matters where the limits cross.
  return {call.is_keras3() ? minimum(maximum(parts[0], parts[1]), parts[2])
                           : maximum(minimum(parts[0], parts[2]), parts[1]),
          common_time(inputs)};
}

Value choice(Call& call) {
  const Values inputs{call.any_value(call.argument({"condition"})), call.operand({"x1", "x"}),
                      call.operand({"x2", "y"})};
  const std::vector<Tensor> parts = broadcastable(inputs);
  return {where(parts[0], parts[1], parts[2]), common_time(inputs)};
}

Value conversion(Call& call) {
  const Value x = call.any_value(call.argument({"x"}));
  if (call.has_integer_dtype()) return as_integers(x);
  return {cast(x.tensor, call.dtype()), x.time};
}

Value product(Call& call) {
  const Value x = call.input();
  const Value matrix = call.operand({"x2", "b"});
  call.expect_off({"transpose_a", "transpose_b"});
  if (!matrix.is_constant() || matrix.tensor.rank() != 2 || x.width() == 0)
    fail<DataError>("it is supported only with a constant matrix on the right");
  check_size(join(drop_last(x.tensor.shape()), {matrix.width()}));
  return x.with(matmul(x.tensor, matrix.tensor));
}

}  // namespace

std::optional<Value> math_operation(const std::string& name, Call& call) {
  if (name == "softmax") return softmax_along(call, softmax);
  if (name == "logsoftmax") return softmax_along(call, log_softmax);
  if (name == "clip" || name == "clipbyvalue") return clip(call);
  if (name == "where") return choice(call);
  if (name == "cast") return conversion(call);
  if (name == "matmul") return product(call);
  const Activation* plain = find(unary_functions(), name);
  if (const auto function = plain ? *plain : activation_of_operation(name, call)) {
    const Value x = call.input();
    return x.with((*function)(x.tensor));
  }
  const std::optional<Value> result = binary(name, call);
  return result ? result : reduction(name, call);
}

}  // namespace mixden::detail::keras
