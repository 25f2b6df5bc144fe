#include "keras/converters.hpp"

#include <algorithm>
#include <array>

#include "keras/masks.hpp"

namespace mixden::detail::keras {
namespace {

using Converter = Value (*)(Call&);

Converter converter_of(const Entry& layer) {
  static const std::map<std::string, Converter> built_in{{"Activation", activation},
                                                         {"Add", merge},
                                                         {"Average", merge},
                                                         {"AveragePooling1D", pooling},
                                                         {"BatchNormalization", batch_normalization},
                                                         {"Concatenate", concatenation},
                                                         {"Conv1D", convolution},
                                                         {"Dense", dense},
                                                         {"Dropout", dropout},
                                                         {"ELU", activation},
                                                         {"Embedding", embedding},
                                                         {"Flatten", reshaping},
                                                         {"GRU", recurrent},
                                                         {"GaussianNoise", gaussian_noise},
                                                         {"GlobalAveragePooling1D", global_pooling},
                                                         {"GlobalMaxPooling1D", global_pooling},
                                                         {"Identity", identity},
                                                         {"LSTM", recurrent},
                                                         {"LayerNormalization", layer_normalization},
                                                         {"LeakyReLU", activation},
                                                         {"Masking", masking},
                                                         {"MaxPooling1D", pooling},
                                                         {"Maximum", merge},
                                                         {"Minimum", merge},
                                                         {"Multiply", merge},
                                                         {"Normalization", normalization},
                                                         {"PReLU", prelu},
                                                         {"Permute", permutation},
                                                         {"ReLU", activation},
                                                         {"Rescaling", rescaling},
                                                         {"Reshape", reshaping},
                                                         {"Softmax", activation},
                                                         {"Subtract", merge}};
  if (layer.config().contains("make_distribution_fn") || layer.config().contains("convert_to_tensor_fn"))
    return distribution_layer;
  if (layer.class_name() == "MDN") return mdn;
  if (layer.is("Lambda")) fail<DataError>("it holds Python code, which is never run");
  const auto found = built_in.find(layer.class_name());
  if (found == built_in.end() || !layer.is_built_in()) fail<DataError>("this class is not supported");
  return found->second;
}

/// Empty for a layer. "LogSoftmax" of Keras 3 and "nn.log_softmax" of TensorFlow are both "logsoftmax".
std::string operation_name(Call& call) {
  const Entry& entry = call.entry();
  std::string name;
  if (entry.is("TFOpLambda") || entry.is("SlicingOpLambda")) {
    // These layers cast nothing. A `dtype` among the keywords is that of tf.cast, and hides the layer's own.
    call.ignore({"trainable"});
    if (!call.is_keyword("dtype")) call.ignore({"dtype"});
    name = as_string(call["function"], "function");
    for (const std::string_view module : {"compat.v1.", "math.", "nn.", "linalg.", "__operators__."}) {
      if (name.starts_with(module)) name.erase(0, module.size());
    }
  } else if (call.is_keras3() && entry.is_built_in() && !entry.is_model() && !call.has("trainable")) {
    // The operation Add and the layer Add differ in nothing else that an .h5 file records.
    name = entry.class_name();
  }
  std::erase(name, '_');
  for (char& letter : name) letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  return name;
}

Values convert_operation(const std::string& name, Call& call) {
  if (const auto result = math_operation(name, call)) return {*result};
  if (const auto results = shape_operation(name, call)) return *results;
  if (call.has("function")) call.refuse("function");
  fail<DataError>("this operation is not supported");
}

Values convert_layer(Call& call) {
  if (call.entry().is_model()) return nested_model(call);
  if (call.entry().is("TimeDistributed")) return time_distributed(call);
  const Converter converter = converter_of(call.entry());
  call.read_layer_settings();
  return {converter(call)};
}

}  // namespace

Values convert(const Step& step, Values tensors, bool is_inference, Context& context) {
  Call call(step, std::move(tensors), is_inference, context);
  const std::string name = operation_name(call);
  Values results = step.is_for_mask ? Values{mask_operation(name, call)}
                   : name.empty()   ? convert_layer(call)
                                    : convert_operation(name, call);
  if (!step.is_for_mask) follow_window_mask(call, results);
  call.finish();
  for (const Value& result : results) check_size(result.tensor.shape());
  return results;
}

}  // namespace mixden::detail::keras
