#include "keras/activations.hpp"

#include <cmath>
#include <numbers>

namespace mixden::detail::keras {
namespace {

Tensor clipped(const Tensor& x, double most) { return minimum(relu(x), most); }

using Table = std::map<std::string, Activation>;

/// The element-wise activations by name. In a file of Keras 2, a name that only Keras 3 has is that of a user's own
/// function.
Table element_wise(bool is_keras3) {
  // Keras 3 changed the slope.
  const auto hard_sigmoid = [slope = is_keras3 ? 1.0 / 6 : 0.2](const Tensor& x) {
    return clipped(slope * x + 0.5, 1);
  };
  Table known{{"linear", linear},
              {"relu", relu},
              {"relu6", [](const Tensor& x) { return clipped(x, 6); }},
              {"leaky_relu", leaky_relu},
              {"elu", elu},
              {"selu", selu},
              {"gelu", gelu},
              {"silu", silu},
              {"swish", silu},
              {"mish", [](const Tensor& x) { return x * tanh(softplus(x)); }},
              {"tanh", mixden::tanh},
              {"sigmoid", sigmoid},
              {"hard_sigmoid", hard_sigmoid},
              {"softplus", softplus},
              {"softsign", [](const Tensor& x) { return x / (1.0 + abs(x)); }},
              {"exponential", mixden::exp}};
  if (!is_keras3) return known;
  known["celu"] = elu;
  known["hard_silu"] = [=](const Tensor& x) { return x * hard_sigmoid(x); };
  known["hard_tanh"] = [](const Tensor& x) { return minimum(maximum(x, -1.0), 1.0); };
  known["log_sigmoid"] = [](const Tensor& x) { return -softplus(-x); };
  return known;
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

std::optional<Activation> named_activation(const std::string& name, bool is_keras3) {
  if (name == "softmax") return softmax;
  if (name == "log_softmax") return log_softmax;
  const Table known = element_wise(is_keras3);
  return known.contains(name) ? std::optional(known.at(name)) : std::nullopt;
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
  for (const auto& [spelt, function] : element_wise(operation.is_keras3())) {
    std::string bare = spelt;
    std::erase(bare, '_');
    if (bare == name) return function;
  }
  return std::nullopt;
}

}  // namespace mixden::detail::keras
