#pragma once

#include "keras/call.hpp"

// A converter takes what it understands from one call, and gives the results. To import another layer, write one, and
// list it in converters.cpp.
namespace mixden::detail::keras {

/// Finds the converter for a step and runs it. Throws DataError for what is not supported.
Values convert(const Step& step, Values tensors, bool is_inference, Context& context);

// dense_layers.cpp
Value dense(Call& call);
Value mdn(Call& call);
Value prelu(Call& call);
Value embedding(Call& call);

// normalization_layers.cpp
Value batch_normalization(Call& call);
Value layer_normalization(Call& call);
Value normalization(Call& call);
Value rescaling(Call& call);

// sequence_layers.cpp
Value recurrent(Call& call);
Value masking(Call& call);
Values time_distributed(Call& call);

// window_layers.cpp
Value convolution(Call& call);
Value pooling(Call& call);
Value global_pooling(Call& call);

// plain_layers.cpp
Value activation(Call& call);
Value dropout(Call& call);
Value gaussian_noise(Call& call);
Value identity(Call& call);
Value reshaping(Call& call);
Value permutation(Call& call);
Value concatenation(Call& call);
Value merge(Call& call);

// network.cpp
Values nested_model(Call& call);

// distribution_layers.cpp
Value distribution_layer(Call& call);

// Keras 3's operations and TensorFlow's functions. `name` is in lower case, without underscores or a module. The first
// two give nothing for a name that they do not know.
std::optional<Value> math_operation(const std::string& name, Call& call);
std::optional<Values> shape_operation(const std::string& name, Call& call);
Value mask_operation(const std::string& name, Call& call);

/// Joins the inputs along the call's `axis`, for the layer and the operation alike.
Tensor concatenated(Call& call, const Values& inputs, std::optional<int> default_axis);

}  // namespace mixden::detail::keras
