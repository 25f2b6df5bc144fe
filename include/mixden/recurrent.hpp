#pragma once

#include <optional>
#include <string>

#include "mixden/layers.hpp"

namespace mixden {

struct SequenceOptions {
  /// A step whose values all equal `padding`, which may be NaN, is masked: it changes no state, adds no loss and has no
  /// result. Other tables may hold anything at that step.
  std::optional<double> padding{};
  DType dtype = float32;
  std::string name{};
};

/// An input whose rows are sequences. Its shape, and that of all that follows, describes one step, so every layer
/// and head applies at each step. A row of its table holds any number of steps one after another, and so does a row
/// of targets. An ordinary Input beside it is the same at every step.
///
/// A sequence's loss is the sum over its steps. Results have one row for each step, sequence after sequence.
///
///     md::Sequential model{md::SequenceInput(2, {.padding = NAN}), md::LSTM(64), md::DistributionLayer(head)};
Tensor SequenceInput(int width, const SequenceOptions& options = {});

/// The defaults, and the layout of the weights, are those of Keras.
struct RecurrentOptions {
  std::string name{};
  Activation activation = mixden::tanh;
  /// The activation of the gates.
  Activation recurrent_activation = sigmoid;
  Initializer kernel_initializer = initializers::glorot_uniform();
  Initializer recurrent_initializer = initializers::orthogonal();
  Penalty kernel_penalty{};
  Penalty recurrent_penalty{};
  Penalty bias_penalty{};
  bool use_bias = true;
  /// For a GRU: whether the reset gate applies after the recurrent product, as in PyTorch, or before it.
  bool reset_after = true;
};

/// Gives its hidden state at each step, from a state of 0. The gates lie in the order input, forget, cell, output, and
/// the forget gate's bias starts at 1.
class LSTM final : public TensorLayer {
 public:
  explicit LSTM(int units, RecurrentOptions options = {});
};

/// Gives its state at each step, from 0. The gates lie in the order update, reset, candidate. With `reset_after` the
/// bias has two rows, for the input's product and the recurrent one.
class GRU final : public TensorLayer {
 public:
  explicit GRU(int units, RecurrentOptions options = {});
};

}  // namespace mixden
