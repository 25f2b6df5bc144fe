#include "keras/settings.hpp"

#include <algorithm>
#include <array>
#include <map>

#include "core/fail.hpp"
#include "core/text.hpp"

namespace mixden::detail::keras {
namespace {

Tensor clipped(const Tensor& x, double most) { return minimum(relu(x), most); }

std::map<std::string, Activation> activations(bool is_keras3) {
  // Keras 3 changed the slope.
  const double hard_slope = is_keras3 ? 1.0 / 6 : 0.2;
  return {{"linear", linear},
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
          {"hard_sigmoid", [=](const Tensor& x) { return clipped(hard_slope * x + 0.5, 1); }},
          {"softplus", softplus},
          {"softsign", [](const Tensor& x) { return x / (1.0 + abs(x)); }},
          {"exponential", mixden::exp},
          {"softmax", softmax},
          {"log_softmax", log_softmax}};
}

bool is_from_keras(const Json& object) {
  if (!object.contains("module")) return true;
  const std::string module = object["module"].is_string() ? object["module"].get<std::string>() : "";
  const std::string package = module.substr(0, module.find('.'));
  return package == "keras" || package == "tf_keras";
}

}  // namespace

Settings::Settings(const Json& entry, bool is_keras3)
    : entry_(entry),
      config_(member(entry, "config", "a layer")),
      class_name_(as_string(member(entry, "class_name", "a layer"), "a layer's class_name")),
      is_keras3_(is_keras3),
      is_built_in_(is_from_keras(entry)) {
  // A registered class is spelt "package>Class".
  if (const std::size_t mark = class_name_.find('>'); mark != std::string::npos) {
    class_name_.erase(0, mark + 1);
    is_built_in_ = false;
  }
  if (config_.contains("name")) name_ = as_string(config_["name"], "a layer's name");
}

std::string Settings::label() const {
  return fmt::format("layer \"{}\" ({})", printable(name_), printable(class_name_));
}

const Json& Settings::operator[](const std::string& key) {
  static const Json absent;
  read_.insert(key);
  return config_.contains(key) ? config_[key] : absent;
}

double Settings::number(const std::string& key, double otherwise) {
  return (*this)[key].is_null() ? otherwise : as_number(config_[key], key);
}

bool Settings::flag(const std::string& key, bool otherwise) {
  return (*this)[key].is_null() ? otherwise : as_bool(config_[key], key);
}

Activation Settings::activation(const std::string& key) {
  const Json& value = (*this)[key];
  if (value.is_null()) return linear;
  const auto known = activations(is_keras3_);
  const auto found = value.is_string() ? known.find(value.get<std::string>()) : known.end();
  if (found == known.end()) refuse(key);
  return found->second;
}

Penalty Settings::penalty(const std::string& key) {
  const Json& value = (*this)[key];
  if (value.is_null()) return {};
  if (!value.contains("class_name")) refuse(key);
  Settings inner(value, is_keras3_);
  if (!inner.is_built_in() ||
      (inner.class_name() != "L1" && inner.class_name() != "L2" && inner.class_name() != "L1L2"))
    refuse(key);
  return {inner.number("l1", 0), inner.number("l2", 0)};
}

DType Settings::dtype() {
  const Json* policy = &(*this)["dtype"];
  if (policy->is_object()) policy = &member(member(*policy, "config", "dtype"), "name", "dtype");
  if (!policy->is_null() && *policy != "float32" && *policy != "float64")
    fail<DataError>("the setting dtype = {} is not supported", printable(dump_json(*policy)));
  return *policy == "float64" ? float64 : float32;
}

void Settings::refuse(const std::string& key) const {
  fail<DataError>("the setting {} = {} is not supported", printable(key),
                  config_.contains(key) ? printable(dump_json(config_[key])) : "null");
}

void Settings::check_rest() const {
  // These choose first weights, noise or one of several equal ways to compute, or repeat what the graph says.
  constexpr std::array harmless{
      "name", "seed", "unit_forget_bias", "implementation", "unroll", "batch_input_shape", "zero_output_for_mask"};
  if (!config_.is_object()) fail<DataError>("its config is not an object");
  for (const auto& [key, value] : config_.items()) {
    if (read_.contains(key) || key.ends_with("_initializer") || std::ranges::count(harmless, key) > 0) continue;
    if (!value.is_null() && value != false && value != 0) refuse(key);
  }
}

}  // namespace mixden::detail::keras
