// The layers with trainable weights that act on each row or step by itself.
#include <algorithm>

#include "core/shapes.hpp"
#include "keras/activations.hpp"
#include "keras/converters.hpp"
#include "keras/ending.hpp"
#include "keras/masks.hpp"
#include "mixden/embeddings.hpp"
#include "mixden/model.hpp"

namespace mixden::detail::keras {

Value dense(Call& call) {
  const Value x = call.input();
  const int units = call.integer("units");
  const DenseOptions options{.name = call.name(),
                             .kernel_penalty = call.penalty("kernel_regularizer"),
                             .bias_penalty = call.penalty("bias_regularizer"),
                             .use_bias = call.flag("use_bias", true)};
  const Activation function = read_activation(call, "activation");
  // A .keras file holds the kernel with the low-rank update merged in. An .h5 file has more arrays, and is refused.
  call.ignore({"lora_rank", "lora_alpha"});
  std::vector<Shape> shapes{{x.width(), units}};
  if (options.use_bias) shapes.push_back({units});
  const std::vector<Array>& arrays = call.weights(shapes);
  check_size(join(drop_last(x.tensor.shape()), {units}));
  return call.apply(x, [&] { return filled(Dense(units, function, options), x, {"kernel", "bias"}, arrays); });
}

/// keras-mdn-layer has three dense layers side by side. They become one, and the layout transforms the scales.
Value mdn(Call& call) {
  const Value x = call.input();
  const int components = call.integer("num_mixtures");
  const int each = size_of({components, call.integer("output_dimension")});
  const WeightSets& sets = call.weight_sets();
  std::vector<Tensor> kernels;
  std::vector<Tensor> biases;
  for (const auto& [part, units] : {std::pair("mus", each), {"sigmas", each}, {"pi", components}}) {
    const auto found = std::ranges::find_if(
        sets, [&](const Weights* weights) { return weights->path.back().find(part) != std::string::npos; });
    if (found == sets.end() || sets.size() != 3) fail<DataError>("the file lacks its mus, sigmas and pis");
    const std::vector<Array>& arrays = checked(**found, {{x.width(), units}, {units}});
    kernels.push_back(tensor_of(arrays[0]));
    biases.push_back(tensor_of(arrays[1]));
  }
  Value result = call.apply(x, [&] {
    const Tensor bias = concatenate(biases);
    return filled(Dense(bias.size(), linear, {.name = call.name()}), x, {"kernel", "bias"},
                  {{{}, concatenate(kernels).values()}, {{}, bias.values()}});
  });
  result.final_layer = std::make_shared<FinalLayer>(FinalLayer{call.entry().label(), "keras-mdn", components});
  return result;
}

Value prelu(Call& call) {
  const Value x = call.input();
  const Penalty penalty = call.penalty("alpha_regularizer");
  // The slopes have Keras's shape without the rows, and the extent 1 on each shared axis.
  Shape shape = x.time == Time::steps ? join({0}, x.tensor.shape()) : x.tensor.shape();
  const Json& shared = call["shared_axes"];
  for (const int axis : shared.is_null() ? std::vector<int>() : as_ints(shared, "shared_axes")) {
    if (axis < 1 || axis > std::ssize(shape)) call.refuse("shared_axes");
    shape[axis - 1] = 1;
  }
  if (x.time == Time::steps && shape[0] != 1) fail<DataError>("it has slopes for each step; share them over axis 1");
  const Array& slopes = call.weights({shape})[0];
  return call.apply(x, [&] {
    const Parameter alpha(Tensor::shared(take_last(shape, x.tensor.rank()), slopes.values), x.tensor.dtype(), penalty);
    const Tensor z = Input(x.tensor.shape(), x.tensor.dtype());
    return Model(z, relu(z) - alpha * relu(-z), {.name = call.name(), .parameters = {{"alpha", alpha}}});
  });
}

Value embedding(Call& call) {
  const Value x = call.uncast_input();
  const Shape shape{call.integer("input_dim"), call.integer("output_dim")};
  const EmbeddingOptions options{
      .name = call.name(), .penalty = call.penalty("embeddings_regularizer"), .dtype = call.dtype()};
  const bool masks = call.flag("mask_zero", false);
  const bool pads = masks && x.time == Time::steps;
  if (pads && (!x.input || x.tensor.rank() != 0))
    fail<DataError>("in a sequence, mask_zero is supported only directly after an Input with one index for each step");
  // A .keras file holds the table with LoRA's update merged in, and `input_length` only repeats the input's shape.
  call.ignore({"lora_rank", "lora_alpha", "input_length"});
  const std::vector<Array>& arrays = call.weights({shape});
  check_size(join(x.tensor.shape(), {shape[1]}));
  // Whether Keras masks 0.5 depends on the input's type. Left as it is, a fraction is an error when it is looked up.
  const Value indices = pads ? x : as_integers(x);
  Value result = call.apply(
      indices, [&] { return filled(Embedding(shape[0], shape[1], options), indices, {"embeddings"}, arrays); });
  result.mask = pads ? mask_padding(call, x, 0) : Mask();
  if (masks && !pads) result.present = differs(x.tensor, 0);
  return result;
}

}  // namespace mixden::detail::keras
