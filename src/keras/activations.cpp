#include "keras/activations.hpp"

#include <cmath>
#include <numbers>

namespace mixden::detail::keras {
namespace {

Tensor clipped(const Tensor& x, double most) { return minimum(relu(x), most); }

/// The element-wise ones, by their names without underscores.
std::optional<Activation> element_wise(const std::string& name, bool is_keras3) {
  // Keras 3 changed the slope.
  const auto hard_sigmoid = [slope = is_keras3 ? 1.0 / 6 : 0.2](const Tensor& x) {
    return clipped(slope * x + 0.5, 1);
  };
  const auto hard_silu = [](const Tensor& x) { return x * clipped(x / 6.0 + 0.5, 1); };
  const std::map<std::string, Activation> known{
      {"linear", linear},
      {"relu", relu},
      {"relu6", [](const Tensor& x) { return clipped(x, 6); }},
      {"leakyrelu", leaky_relu},
      {"elu", elu},
      {"celu", elu},
      {"selu", selu},
      {"gelu", gelu},
      {"silu", silu},
      {"swish", silu},
      {"hardsilu", hard_silu},
      {"hardswish", hard_silu},
      {"mish", [](const Tensor& x) { return x * tanh(softplus(x)); }},
      {"tanh", mixden::tanh},
      {"hardtanh", [](const Tensor& x) { return minimum(maximum(x, -1.0), 1.0); }},
      {"sigmoid", sigmoid},
      {"hardsigmoid", hard_sigmoid},
      {"logsigmoid", [](const Tensor& x) { return -softplus(-x); }},
      {"softplus", softplus},
      {"softsign", [](const Tensor& x) { return x / (1.0 + abs(x)); }},
      {"exponential", mixden::exp}};
  const auto found = known.find(name);
  return found == known.end() ? std::nullopt : std::optional(found->second);
}

Activation rectifier(double slope, double threshold = 0, double most = INFINITY) {
  return [=](const Tensor& x) {
    Tensor y = threshold == 0 ? relu(x) : where(x > threshold, x, 0.0);
    if (most != INFINITY) y = clipped(y, most);
    return slope == 0 ? y : y - slope * relu(threshold - x);
  };
}

Activation general_relu(Settings& settings) {
  return rectifier(settings.number("negative_slope", 0), settings.number("threshold", 0),
                   settings.number("max_value", INFINITY));
}

Activation general_leaky_relu(Settings& settings, double slope) {
  return rectifier(settings.number(settings.spelling({"negative_slope", "alpha"}), slope));
}

Activation general_elu(Settings& settings) {
  const double alpha = settings.number("alpha", 1);
  if (alpha == 1) return elu;
  return [alpha](const Tensor& x) { return where(x > 0.0, x, alpha * elu(x)); };
}

/// The approximation of Hendrycks and Gimpel, 2016.
Tensor tanh_gelu(const Tensor& x) {
  return 0.5 * x * (1.0 + tanh(std::sqrt(2 / std::numbers::pi) * (x + 0.044715 * x * square(x))));
}

std::optional<Activation> named_activation(std::string name, bool is_keras3) {
  if (name == "softmax") return softmax;
  if (name == "log_softmax") return log_softmax;
  std::erase(name, '_');
  return element_wise(name, is_keras3);
}

std::optional<Activation> layer_as_activation(const Entry& entry, Version version) {
  Settings layer(entry, version);
  std::optional<Activation> function = activation_of_layer(layer);
  if (entry.is("Softmax") && layer["axis"] == -1) function = softmax;
  if (!function) return std::nullopt;
  layer.ignore({"trainable"});
  layer.dtype();
  layer.check_rest();
  return function;
}

}  // namespace

Activation read_activation(Settings& settings, const std::string& key) {
  const Json& value = settings[key];
  if (value.is_null()) return linear;
  std::optional<Activation> function;
  if (value.is_string()) function = named_activation(value.get<std::string>(), settings.is_keras3());
  if (value.contains("config") && value["config"].is_object())
    function = layer_as_activation(Entry(value), settings.version());
  if (!function) settings.refuse(key);
  return *function;
}

std::optional<Activation> activation_of_layer(Settings& layer) {
  const Entry& entry = layer.entry();
  if (entry.is("Activation")) return read_activation(layer, "activation");
  if (entry.is("ReLU")) return general_relu(layer);
  if (entry.is("LeakyReLU")) return general_leaky_relu(layer, 0.3);
  if (entry.is("ELU")) return general_elu(layer);
  return std::nullopt;
}

std::optional<Activation> activation_of_operation(const std::string& name, Settings& operation) {
  if (name == "relu") return general_relu(operation);
  if (name == "leakyrelu") return general_leaky_relu(operation, 0.2);
  if (name == "elu") return general_elu(operation);
  if (name == "celu" && operation.number("alpha", 1) != 1) operation.refuse("alpha");
  if (name == "gelu" && operation.flag("approximate", operation.is_keras3())) return tanh_gelu;
  return element_wise(name, operation.is_keras3());
}

}  // namespace mixden::detail::keras
