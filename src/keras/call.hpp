#pragma once

#include <functional>

#include "keras/context.hpp"
#include "keras/settings.hpp"
#include "keras/wiring.hpp"

namespace mixden::detail::keras {

/// One call of a layer or operation, as a converter sees it: its settings, arguments and weights. `finish` refuses
/// whatever the converter did not take.
class Call : public Settings {
 public:
  /// `tensors` are the values at the step's ports. `is_inference` tells that an enclosing model is called with
  /// `training=False`.
  Call(const Step& step, Values tensors, bool is_inference, Context& context);

  Context& context() const { return context_; }
  /// Whether Keras runs this call in inference mode even during training.
  bool is_inference() const { return is_inference_; }

  /// Reads what all layers have, and operations lack. From then on, inputs are cast to the layer's type.
  void read_layer_settings();
  /// Reads the argument `training`, which a nested model has too.
  void read_training();

  /// The next argument by position, or else the argument or setting with one of these names.
  const Json& argument(std::initializer_list<const char*> names);
  /// A tensor of any kind, or a constant.
  Value any_value(const Json& argument) const;
  /// The next argument, as a tensor of numbers or a constant.
  Value operand(std::initializer_list<const char*> names);
  /// The next argument, as a list or dict of tensors of numbers and constants.
  Values operands(std::initializer_list<const char*> names) { return operands_in(argument(names)); }
  Values operands_in(const Json& argument) const;
  /// Like `operands_in`, but the values may hold integers, and are not cast to the layer's type.
  Values uncast_operands_in(const Json& argument) const;
  /// The next argument, which must be one tensor.
  Value input();
  /// Like `input`, but the tensor may hold integers. This is for calls that only rearrange values.
  Value input_or_integers();
  /// Like `input_or_integers`, but never cast to the layer's type.
  Value uncast_input();

  /// All tensors among the arguments.
  const Values& tensors() const { return tensors_; }

  /// Gives the inputs the masks that the argument `mask` holds for them, if any.
  void apply_masks(Values& inputs);
  /// `apply_masks` for one input.
  Value with_given_mask(const Value& x);

  /// The setting that names one axis of `x`, as `Value::axis` counts it.
  int axis(const Value& x, std::optional<int> otherwise = std::nullopt, int added = 0);

  const WeightSets& weight_sets();
  /// The layer's arrays. They must have these shapes, so that the file's size bounds the memory of what is built.
  const std::vector<Array>& weights(const std::vector<Shape>& shapes);

  /// Calls mixden's counterpart of this Keras layer on `x`. `make` builds it, with its weights, at the first call;
  /// later calls share it.
  Value apply(const Value& x, const std::function<Layer()>& make);
  /// The result of a layer without weights, marked with the layer's name.
  Value named(const Value& result);

  void finish();

 private:
  Value uncast(const Json& argument) const;
  Value numbers(Value value) const;

  const Step& step_;
  Values tensors_;
  bool is_inference_;
  Context& context_;
  std::size_t next_ = 0;
  std::optional<DType> dtype_;
  bool is_frozen_ = false;
  const WeightSets* weights_ = nullptr;
};

/// Throws DataError unless the arrays have these shapes.
const std::vector<Array>& checked(const Weights& weights, const std::vector<Shape>& shapes);

/// Builds the layer's parameters by calling it on `x`, and gives them the arrays, in order.
Layer filled(const Layer& layer, const Value& x, const std::vector<std::string>& paths,
             const std::vector<Array>& arrays);

/// The leaves of nested lists and dicts, in Keras's order.
std::vector<const Json*> leaves_of(const Json& argument);

}  // namespace mixden::detail::keras
