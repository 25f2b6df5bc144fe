#include "mixden/recurrent.hpp"

#include <algorithm>

#include "graph/operations/input.hpp"
#include "graph/recurrence.hpp"
#include "graph/traversal.hpp"
#include "layers/layer.hpp"

namespace mixden {

using namespace detail;

namespace {

class RecurrentImpl : public LayerBase {
 public:
  RecurrentImpl(std::string kind_name, int units, int gates, RecurrentOptions options)
      : LayerBase(std::move(kind_name), options.name), units_(units), options_(std::move(options)) {
    require(units > 0, "units", units, "positive");
    if (!options_.activation || !options_.recurrent_activation) fail<ArgumentError>("an activation is empty");
    width_ = size_of({gates, units});
  }

  Outputs call(const std::vector<Tensor>& inputs) final {
    const int width = only(inputs, 1).shape().back();
    if (!has_sequences(sorted(inputs)))
      fail<ShapeError>("its input has no steps; begin the model with a SequenceInput, not an Input");
    kernel_ =
        weight("kernel", {width, width_}, options_.kernel_initializer, inputs[0].dtype(), options_.kernel_penalty);
    const DType dtype = kernel_.dtype();
    recurrent_kernel_ =
        weight("recurrent_kernel", {units_, width_}, options_.recurrent_initializer, dtype, options_.recurrent_penalty);
    if (options_.use_bias) bias_ = make_bias(dtype);
    return step(cast(inputs[0], dtype));
  }

 protected:
  virtual Parameter make_bias(DType dtype) = 0;
  virtual Tensor step(const Tensor& x) const = 0;

  Tensor new_state(const Tensor& x) const {
    Shape shape = x.shape();
    shape.back() = units_;
    return make_state(x.dtype(), shape);
  }

  Tensor gate(const Tensor& all, int index) const { return slice(all, index * units_, (index + 1) * units_); }
  static Tensor plus(const Tensor& sum, const Tensor& bias) { return bias.defined() ? sum + bias : sum; }

  int units_;
  int width_;
  RecurrentOptions options_;
  Parameter kernel_;
  Parameter recurrent_kernel_;
  Parameter bias_;
};

class LstmImpl final : public RecurrentImpl {
 public:
  LstmImpl(int units, RecurrentOptions options) : RecurrentImpl("lstm", units, 4, std::move(options)) {}

 private:
  Parameter make_bias(DType dtype) override {
    const auto remembering = [units = units_](std::span<double> values, const Shape&, Generator&) {
      std::ranges::fill(values, 0);
      std::ranges::fill(values.subspan(units, units), 1);
    };
    return weight("bias", {width_}, remembering, dtype, options_.bias_penalty);
  }

  Tensor step(const Tensor& x) const override {
    const Tensor hidden = new_state(x);
    const Tensor cell = new_state(x);
    // One product for both kernels halves the passes over the gates' sums, in both directions.
    const Tensor sums = plus(matmul(concatenate({x, hidden}), concatenate({kernel_, recurrent_kernel_}, 0)), bias_);
    const auto open = [&](int index) { return options_.recurrent_activation(gate(sums, index)); };
    const Tensor next_cell = open(1) * cell + open(0) * options_.activation(gate(sums, 2));
    const Tensor next_hidden = open(3) * options_.activation(next_cell);
    return carry(carry(next_hidden, hidden, next_hidden), cell, next_cell);
  }
};

class GruImpl final : public RecurrentImpl {
 public:
  GruImpl(int units, RecurrentOptions options) : RecurrentImpl("gru", units, 3, std::move(options)) {}

 private:
  Parameter make_bias(DType dtype) override {
    return weight("bias", options_.reset_after ? Shape{2, width_} : Shape{width_}, initializers::zeros(), dtype,
                  options_.bias_penalty);
  }

  Tensor step(const Tensor& x) const override {
    const Tensor state = new_state(x);
    const bool two_biases = options_.reset_after && bias_.defined();
    const Tensor fed = plus(matmul(x, kernel_), two_biases ? bias_[0] : Tensor(bias_));
    const Tensor kept = options_.reset_after ? plus(matmul(state, recurrent_kernel_), two_biases ? bias_[1] : Tensor())
                                             : matmul(state, slice(recurrent_kernel_, 0, 2 * units_));
    const Tensor update = options_.recurrent_activation(gate(fed, 0) + gate(kept, 0));
    const Tensor reset = options_.recurrent_activation(gate(fed, 1) + gate(kept, 1));
    const Tensor recalled =
        options_.reset_after ? reset * gate(kept, 2) : matmul(reset * state, gate(recurrent_kernel_, 2));
    const Tensor candidate = options_.activation(gate(fed, 2) + recalled);
    const Tensor next = candidate + update * (state - candidate);
    return carry(next, state, next);
  }
};

}  // namespace

Tensor SequenceInput(int width, const SequenceOptions& options) {
  return make_node<ops::Input>({}, options.dtype, Shape{width}, InputOptions{options.name, true, options.padding});
}

LSTM::LSTM(int units, RecurrentOptions options) : TensorLayer(std::make_shared<LstmImpl>(units, std::move(options))) {}

GRU::GRU(int units, RecurrentOptions options) : TensorLayer(std::make_shared<GruImpl>(units, std::move(options))) {}

}  // namespace mixden
