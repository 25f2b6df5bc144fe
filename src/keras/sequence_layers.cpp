// The layers that know about time.
#include "keras/activations.hpp"
#include "keras/converters.hpp"
#include "keras/masks.hpp"
#include "mixden/recurrent.hpp"

namespace mixden::detail::keras {
namespace {

/// Keras's development versions after 3.15 stop masks at these layers, so for those only an argument `mask` is trusted.
Mask passed_on(const Call& call, const Mask& mask) { return call.version() <= Version{3, 15} ? mask : Mask(); }

void freeze_made(const Entry& layer, Context& context) {
  for (auto [each, end] = context.layers.equal_range(layer.name()); each != end; ++each) {
    if (&each->second.entry.json() == &layer.json()) each->second.layer.freeze();
  }
  for (auto [each, end] = context.models.equal_range(&layer.json()); each != end; ++each) each->second.model.freeze();
}

}  // namespace

Value recurrent(Call& call) {
  const Value x = call.with_given_mask(call.input());
  if (x.time != Time::steps || x.tensor.rank() != 1)
    fail<DataError>("its input must be a sequence of vectors from an Input");
  if (!call["initial_state"].is_null()) fail<DataError>("the argument initial_state is not supported");
  const bool is_gru = call.entry().is("GRU");
  const int units = call.integer("units");
  const RecurrentOptions options{.name = call.name(),
                                 .activation = read_activation(call, "activation"),
                                 .recurrent_activation = read_activation(call, "recurrent_activation"),
                                 .kernel_penalty = call.penalty("kernel_regularizer"),
                                 .recurrent_penalty = call.penalty("recurrent_regularizer"),
                                 .bias_penalty = call.penalty("bias_regularizer"),
                                 .use_bias = call.flag("use_bias", true),
                                 .reset_after = is_gru && call.flag("reset_after", false)};
  const bool gives_steps = call.flag("return_sequences", false);
  // This setting changes only masked steps, for which mixden gives no result; but the last step can be one of them.
  if (call.flag("zero_output_for_mask", false) && !gives_steps && !x.mask.empty()) call.refuse("zero_output_for_mask");
  call.expect_off({"return_state", "go_backwards", "stateful", "time_major", "dropout", "recurrent_dropout"});
  // These choose first weights, noise, or one of several equal ways to compute.
  call.ignore({"unit_forget_bias", "seed", "implementation", "unroll", "use_cudnn"});

  const int gates = size_of({is_gru ? 3 : 4, units});
  std::vector<Shape> shapes{{x.width(), gates}, {units, gates}};
  if (options.use_bias) shapes.push_back(options.reset_after ? Shape{2, gates} : Shape{gates});
  const std::vector<Array>& arrays = call.weights(shapes);
  const Value result = call.apply(x, [&] {
    return filled(is_gru ? Layer(GRU(units, options)) : LSTM(units, options), x, {"kernel", "recurrent_kernel", "bias"},
                  arrays);
  });
  note_mask_user(call, x.mask);
  if (!gives_steps) return {result.tensor, Time::last};
  return {.tensor = result.tensor, .time = Time::steps, .mask = passed_on(call, x.mask)};
}

Value masking(Call& call) {
  const Value x = call.input();
  // Keras would look along the steps, and mask whole rows.
  if (x.tensor.rank() == 0) fail<DataError>("its input must be a sequence of vectors");
  return {.tensor = x.tensor, .time = x.time, .mask = mask_padding(call, x, call.number("mask_value", 0))};
}

Values time_distributed(Call& call) {
  call.read_layer_settings();
  const Value x = call.with_given_mask(call.input_or_integers());
  const Entry inner(call["layer"]);
  if (x.time != Time::steps && !inner.is("Dense")) fail<DataError>("without a sequence, only a Dense can be wrapped");
  if (inner.is("Softmax") && !x.mask.empty()) fail<DataError>("a Softmax of a masked sequence is not supported");
  Values results = within(inner.label(), [&] {
    return convert(step_after(inner, 0), {{x.tensor, Time::none, x.kind}}, call.is_inference(), call.context());
  });
  if (!call.flag("trainable", true)) freeze_made(inner, call.context());
  for (Value& result : results) {
    result.time = x.time;
    result.mask = passed_on(call, x.mask);
  }
  return results;
}

}  // namespace mixden::detail::keras
