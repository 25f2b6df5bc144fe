#include "keras/convert.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <map>

#include "layers/layer.hpp"
#include "mixden/recurrent.hpp"

namespace mixden::detail::keras {
namespace {

/// Flattens the nested lists in which Keras writes an array.
void append_numbers(const Json& json, std::vector<double>& values) {
  if (!json.is_array()) return values.push_back(as_number(json, "a mean or variance"));
  for (const Json& element : json) append_numbers(element, values);
}

class Conversion {
 public:
  Conversion(Settings& settings, const std::vector<Value>& inputs, const std::vector<Weights>& weights)
      : settings_(settings), inputs_(inputs), weights_(weights), name_(settings.name()), dtype_(settings.dtype()) {}

  Converted run() {
    using Maker = Layer (Conversion::*)();
    static const std::map<std::string, Maker> makers{{"Dense", &Conversion::dense},
                                                     {"LSTM", &Conversion::recurrent},
                                                     {"GRU", &Conversion::recurrent},
                                                     {"LayerNormalization", &Conversion::layer_norm},
                                                     {"Normalization", &Conversion::standardize},
                                                     {"Dropout", &Conversion::dropout},
                                                     {"Activation", &Conversion::activation},
                                                     {"ReLU", &Conversion::activation},
                                                     {"LeakyReLU", &Conversion::activation},
                                                     {"ELU", &Conversion::activation},
                                                     {"Softmax", &Conversion::activation},
                                                     {"Reshape", &Conversion::reshaping},
                                                     {"Flatten", &Conversion::reshaping},
                                                     {"Concatenate", &Conversion::concatenation},
                                                     {"Add", &Conversion::merge},
                                                     {"Subtract", &Conversion::merge},
                                                     {"Multiply", &Conversion::merge}};
    const auto found = makers.find(settings_.class_name());
    if (is("Lambda")) fail<DataError>("it holds Python code, which is never run");
    if (!is("MDN") && (found == makers.end() || !settings_.is_built_in()))
      fail<DataError>("this class is not supported");
    if (inputs_.empty()) fail<DataError>("it has no input");
    const bool trainable = settings_.flag("trainable", true);
    Layer layer = is("MDN") ? mdn() : (this->*found->second)();
    if (!took_weights_ && !weights_.empty()) fail<DataError>("the file has weights for it, but it takes none");
    if (!trainable) layer.freeze();
    settings_.check_rest();
    return {layer, dtype_, ends_time_};
  }

 private:
  bool is(std::string_view class_name) const { return settings_.class_name() == class_name; }
  int width() const { return x().rank() == 0 ? 0 : x().shape().back(); }
  const Tensor& x() const { return inputs_[0].tensor; }

  /// The shapes are checked before any layer is made, so that the file's size bounds the memory.
  static const std::vector<Array>& checked(const Weights& weights, const std::vector<Shape>& shapes) {
    if (shapes_of(weights) != shapes) {
      fail<DataError>("it needs the weights {}, but the file has {}", describe(weights.names.back(), shapes),
                      describe(weights.names.back(), shapes_of(weights)));
    }
    return weights.arrays;
  }

  const std::vector<Array>& take(const std::vector<Shape>& shapes) {
    // A setting such as quantisation changes the weights, and is then the better thing to name.
    settings_.check_rest();
    if (weights_.size() != 1) fail<DataError>("the file has {} sets of weights for it, not 1", weights_.size());
    took_weights_ = true;
    return checked(weights_[0], shapes);
  }

  Layer filled(const Layer& layer, const std::vector<std::string>& paths, const std::vector<Array>& arrays) const {
    layer(cast(x(), dtype_));
    for (std::size_t k = 0; k < arrays.size(); ++k) layer.parameter(paths[k]).assign(arrays[k].values);
    return layer;
  }

  /// A Keras axis, counted from the end.
  int axis() {
    const Json& given = settings_["axis"];
    if (given.is_null() || (given.is_array() && given.size() != 1)) settings_.refuse("axis");
    const int axis = as_int(given.is_array() ? given[0] : given, "axis");
    const int from_end = axis < 0 ? axis : axis - x().rank() - (inputs_[0].has_time ? 2 : 1);
    if (from_end < -x().rank() || from_end >= 0) settings_.refuse("axis");
    return from_end;
  }

  void expect_last_axis() {
    if (axis() != -1) settings_.refuse("axis");
  }

  Layer dense() {
    const int units = settings_.integer("units");
    const DenseOptions options{.name = name_,
                               .kernel_penalty = settings_.penalty("kernel_regularizer"),
                               .bias_penalty = settings_.penalty("bias_regularizer"),
                               .use_bias = settings_.flag("use_bias", true)};
    const Activation function = settings_.activation("activation");
    std::vector<Shape> shapes{{width(), units}};
    if (options.use_bias) shapes.push_back({units});
    return filled(Dense(units, function, options), {"kernel", "bias"}, take(shapes));
  }

  /// keras-mdn-layer has three dense layers side by side. They become one, and the layout transforms the scales.
  Layer mdn() {
    const int components = settings_.integer("num_mixtures");
    const int each = size_of({components, settings_.integer("output_dimension")});
    std::vector<Tensor> kernels;
    std::vector<Tensor> biases;
    for (const auto& [part, units] : {std::pair("mus", each), {"sigmas", each}, {"pi", components}}) {
      const auto found = std::ranges::find_if(weights_, [&](const Weights& weights) {
        return !weights.path.empty() && weights.path.back().find(part) != std::string::npos;
      });
      if (found == weights_.end() || weights_.size() != 3) fail<DataError>("the file lacks its mus, sigmas and pis");
      const std::vector<Array>& arrays = checked(*found, {{width(), units}, {units}});
      kernels.push_back(Tensor::shared(arrays[0].shape, arrays[0].values));
      biases.push_back(Tensor::shared(arrays[1].shape, arrays[1].values));
    }
    took_weights_ = true;
    const Tensor bias = concatenate(biases);
    return filled(Dense(bias.size(), linear, {.name = name_}), {"kernel", "bias"},
                  {{{}, concatenate(kernels).values()}, {{}, bias.values()}});
  }

  Layer recurrent() {
    if (inputs_.size() != 1) fail<DataError>("the argument initial_state is not supported");
    if (!inputs_[0].has_time || x().rank() != 1)
      fail<DataError>("its input must be a sequence of vectors from an Input");
    const int units = settings_.integer("units");
    const RecurrentOptions options{.name = name_,
                                   .activation = settings_.activation("activation"),
                                   .recurrent_activation = settings_.activation("recurrent_activation"),
                                   .kernel_penalty = settings_.penalty("kernel_regularizer"),
                                   .recurrent_penalty = settings_.penalty("recurrent_regularizer"),
                                   .bias_penalty = settings_.penalty("bias_regularizer"),
                                   .use_bias = settings_.flag("use_bias", true),
                                   .reset_after = is("GRU") && settings_.flag("reset_after", false)};
    ends_time_ = !settings_.flag("return_sequences", false);
    const int gates = size_of({is("GRU") ? 3 : 4, units});
    std::vector<Shape> shapes{{width(), gates}, {units, gates}};
    if (options.use_bias) shapes.push_back(options.reset_after ? Shape{2, gates} : Shape{gates});
    return filled(is("GRU") ? Layer(GRU(units, options)) : LSTM(units, options), {"kernel", "recurrent_kernel", "bias"},
                  take(shapes));
  }

  Layer layer_norm() {
    expect_last_axis();
    for (const char* key : {"center", "scale"}) {
      if (!settings_.flag(key, true)) settings_.refuse(key);
    }
    const LayerNorm layer(settings_.number("epsilon", 1e-3), name_);
    return filled(layer, {"gamma", "beta"}, take({{width()}, {width()}}));
  }

  Layer standardize() {
    expect_last_axis();
    Scaling scaling;
    const Json& mean = settings_["mean"];
    const Json& variance = settings_["variance"];
    if (mean.is_null()) {
      const std::vector<Array>& arrays = take({{width()}, {width()}, {}});
      scaling = {arrays[0].values, arrays[1].values};
    } else {
      append_numbers(mean, scaling.mean);
      append_numbers(variance, scaling.stddev);
    }
    for (std::vector<double>* values : {&scaling.mean, &scaling.stddev}) {
      if (values->size() == 1) *values = std::vector(width(), values->front());
    }
    constexpr double keras_epsilon = 1e-7;
    for (double& value : scaling.stddev) value = std::max(std::sqrt(value), keras_epsilon);
    return Standardize(scaling, dtype_, name_);
  }

  Layer dropout() { return Dropout(settings_.number("rate", 0), name_); }

  Layer activation() {
    if (is("Activation")) return Lambda(settings_.activation("activation"), name_);
    if (is("Softmax")) {
      expect_last_axis();
      return Lambda(softmax, name_);
    }
    const double slope = settings_.number("negative_slope", settings_.number("alpha", 0));
    if (is("ELU")) return Lambda([slope](const Tensor& z) { return where(z > 0.0, z, slope * elu(z)); }, name_);
    const double most = settings_.number("max_value", INFINITY);
    const auto function = [=](const Tensor& z) {
      const Tensor result = slope == 0 ? relu(z) : where(z < 0.0, slope * z, z);
      return std::isinf(most) ? result : minimum(result, most);
    };
    return Lambda(function, name_);
  }

  Layer reshaping() {
    if (inputs_[0].has_time) fail<DataError>("it would reshape the axis of time, which is not supported");
    if (is("Reshape")) return Reshape(as_ints(settings_["target_shape"], "target_shape"), name_);
    if (settings_["data_format"] == "channels_first") settings_.refuse("data_format");
    return Reshape({-1}, name_);
  }

  Layer concatenation() { return Concatenate(axis(), name_); }

  Layer merge() {
    const auto function = [kind = settings_.class_name()](const std::vector<Tensor>& parts) {
      Tensor result = parts[0];
      for (const Tensor& part : std::span(parts).subspan(1))
        result = kind == "Add" ? result + part : kind == "Subtract" ? result - part : result * part;
      return result;
    };
    return Lambda(function, name_);
  }

  Settings& settings_;
  const std::vector<Value>& inputs_;
  const std::vector<Weights>& weights_;
  std::string name_;
  DType dtype_;
  bool took_weights_ = false;
  bool ends_time_ = false;
};

}  // namespace

Converted convert(Settings& settings, const std::vector<Value>& inputs, const std::vector<Weights>& weights) {
  return Conversion(settings, inputs, weights).run();
}

bool is_recurrent(const Settings& settings) {
  return settings.class_name() == "LSTM" || settings.class_name() == "GRU";
}

bool is_distribution_layer(Settings& settings) {
  return !settings["make_distribution_fn"].is_null() || !settings["convert_to_tensor_fn"].is_null();
}

std::optional<std::pair<std::string, int>> layout_of(Settings& settings) {
  const std::string& name = settings.class_name();
  if (name == "MDN") return std::pair("keras-mdn", settings.integer("num_mixtures"));
  if (name == "MixtureNormal") return std::pair("tfp-mixture-normal", settings.integer("num_components"));
  if (name == "MixtureLogistic") return std::pair("tfp-mixture-logistic", settings.integer("num_components"));
  if (name == "IndependentNormal") return std::pair("tfp-normal", 1);
  if (name == "IndependentLogistic") return std::pair("tfp-logistic", 1);
  if (name == "MultivariateNormalTriL") return std::pair("tfp-tril", 1);
  return std::nullopt;
}

}  // namespace mixden::detail::keras
