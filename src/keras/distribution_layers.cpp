// The layers of TensorFlow Probability. Their code is never run; their class tells which layout computes the same.
#include <array>

#include "keras/converters.hpp"
#include "keras/ending.hpp"

namespace mixden::detail::keras {
namespace {

std::string from_base64(std::string_view text) {
  constexpr std::string_view digits = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
  std::string bytes;
  unsigned bits = 0;
  unsigned count = 0;
  for (const char letter : text) {
    const std::size_t digit = digits.find(letter);
    if (digit == std::string_view::npos) continue;
    bits = bits << 6U | digit;
    count += 6;
    if (count < 8) continue;
    count -= 8;
    bytes += static_cast<char>(bits >> count);
  }
  return bytes;
}

/// The classes that give one component, each with the end of its layouts' names.
constexpr std::array<std::pair<std::string_view, std::string_view>, 3> component_classes{
    {{"IndependentNormal", "normal"}, {"IndependentLogistic", "logistic"}, {"MultivariateNormalTriL", "tril"}}};

/// A MixtureSameFamily records its components' layer only within a pickled function. That is searched for names.
std::string mixture_preset(const Json& function) {
  const std::string pickle = from_base64(as_string(function, "make_distribution_fn"));
  const auto holds = [&](const std::string& text) { return pickle.find(text) != std::string::npos; };
  // A pickle gives a name's length before it, so this is the class itself, with a user's code, and not a subclass.
  if (holds("\022DistributionLambda")) return {};
  for (const auto& [name, family] : component_classes) {
    if (holds(fmt::format("{}.__init__.<locals>.<lambda>", name))) return fmt::format("tfp-mixture-{}", family);
  }
  return {};
}

FinalLayer final_layer_of(Call& call) {
  const std::string& class_name = call.entry().class_name();
  const std::string label = call.entry().label();
  if (class_name == "MixtureNormal") return {label, "tfp-mixture-normal", call.integer("num_components")};
  if (class_name == "MixtureLogistic") return {label, "tfp-mixture-logistic", call.integer("num_components")};
  if (class_name == "MixtureSameFamily") return {label, mixture_preset(call["make_distribution_fn"])};
  for (const auto& [name, family] : component_classes) {
    if (class_name == name) return {label, fmt::format("tfp-{}", family), 1};
  }
  return {label};
}

}  // namespace

Value distribution_layer(Call& call) {
  const Values inputs = call.operands({"inputs"});
  const auto layer = std::make_shared<FinalLayer>(final_layer_of(call));
  // These describe the distribution that the head replaces. The width of its input vouches for `event_shape`.
  call.ignore({"function", "function_type", "module", "arguments", "output_shape", "output_shape_type",
               "output_shape_module", "make_distribution_fn", "convert_to_tensor_fn", "validate_args", "event_shape",
               "event_size", "num_components", "sample_dtype"});
  std::vector<Tensor> parts = tensors_of(inputs);
  if (parts.size() > 1) {
    for (Tensor& part : parts) part = flatten(part);
  }
  return {
      .tensor = parts.size() > 1 ? concatenate(parts) : parts[0], .time = common_time(inputs), .final_layer = layer};
}

}  // namespace mixden::detail::keras
