#pragma once

#include <concepts>
#include <functional>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "mixden/heads.hpp"
#include "mixden/layer.hpp"
#include "mixden/operations.hpp"

namespace mixden {

/// Wraps a function of one to eight tensors, or of a vector of tensors, so that it can be called with a vector.
template <class Result>
class TensorFunction {
 public:
  template <class F>
    requires(!std::derived_from<F, Module> && !std::same_as<F, TensorFunction> && !std::same_as<F, Head>)
  TensorFunction(F function) {
    adopt<1>(std::move(function));
  }

  /// The number of tensors that the function takes, or 0 if it takes a vector.
  std::size_t arity() const { return arity_; }
  Result operator()(const std::vector<Tensor>& arguments) const { return function_(arguments); }

 private:
  template <std::size_t>
  using At = const Tensor&;

  template <std::size_t N, class F>
  void adopt(F function) {
    if constexpr (N > 8) {
      function_ = std::move(function);
    } else {
      [&]<std::size_t... I>(std::index_sequence<I...>) {
        if constexpr (std::invocable<F&, At<I>...>) {
          arity_ = N;
          function_ = [function](const std::vector<Tensor>& x) mutable -> Result { return function(x[I]...); };
        } else {
          adopt<N + 1>(std::move(function));
        }
      }(std::make_index_sequence<N>{});
    }
  }

  std::function<Result(const std::vector<Tensor>&)> function_;
  std::size_t arity_ = 0;
};

/// One of the operations, such as `relu`, or a function of your own.
using Activation = std::function<Tensor(const Tensor&)>;

struct DenseOptions {
  std::string name{};
  Initializer kernel_initializer = initializers::glorot_uniform();
  Initializer bias_initializer = initializers::zeros();
  Penalty kernel_penalty{};
  Penalty bias_penalty{};
  bool use_bias = true;
};

/// activation(x · kernel + bias) along the last axis. The first call fixes the input's width and element type.
class Dense final : public TensorLayer {
 public:
  explicit Dense(int units, Activation activation = linear, DenseOptions options = {});
};

/// Gives each row this shape. One extent may be −1.
class Reshape final : public TensorLayer {
 public:
  explicit Reshape(Shape shape, std::string name = {});
};

/// Joins its inputs along an axis.
class Concatenate final : public TensorLayer {
 public:
  explicit Concatenate(int axis = -1, std::string name = {});
};

/// In training, zeroes each element with probability `rate` and scales the rest by 1 / (1 − rate).
class Dropout final : public TensorLayer {
 public:
  explicit Dropout(double rate, std::string name = {});
};

/// gamma · (x − mean) / √(variance + epsilon) + beta, over the last axis. The default epsilon is Keras's.
class LayerNorm final : public TensorLayer {
 public:
  explicit LayerNorm(double epsilon = 1e-3, std::string name = {});
};

enum class Padding {
  /// None: only windows that lie wholly within the steps.
  valid,
  /// On both sides, so that there are steps / stride windows, rounded up.
  same,
  /// In front, so that no window reaches past its own step.
  causal
};

struct Conv1DOptions {
  std::string name{};
  int stride = 1;
  int dilation = 1;
  Padding padding = Padding::valid;
  Initializer kernel_initializer = initializers::glorot_uniform();
  Initializer bias_initializer = initializers::zeros();
  Penalty kernel_penalty{};
  Penalty bias_penalty{};
  bool use_bias = true;
};

/// A convolution of [steps, channels] to [windows, filters], padded with zeros, as in Keras. After a SequenceInput the
/// layer runs along the sequence, and must be causal with a stride of 1.
class Conv1D final : public TensorLayer {
 public:
  Conv1D(int filters, int kernel_size, Activation activation = linear, const Conv1DOptions& options = {});
};

enum class Pooling { max, mean };

struct Pool1DOptions {
  std::string name{};
  /// 0 means the window's size, so that windows do not overlap.
  int stride = 0;
  /// Padding never counts towards a maximum or a mean.
  Padding padding = Padding::valid;
};

/// The maximum or mean of each window of [steps, channels], for each channel.
class Pool1D final : public TensorLayer {
 public:
  Pool1D(Pooling pooling, int size, const Pool1DOptions& options = {});
};

/// The maximum or mean over a set: from [members, channels] to [channels]. A second input, of shape [members], is 0 for
/// the places that hold no member. An empty set gives 0.
class GlobalPool final : public TensorLayer {
 public:
  explicit GlobalPool(Pooling pooling, std::string name = {});
};

/// The mean and standard deviation of each column.
struct Scaling {
  std::vector<double> mean;
  std::vector<double> stddev;

  /// A column that is constant, up to rounding, gets a `stddev` of 1. Throws DataError if there are no rows, or a value
  /// is not finite.
  static Scaling of(const Rows& table);
};

/// (x − mean) / stddev in float64, and only then `dtype`, so that timestamps and map coordinates keep their digits.
/// Give it a float64 Input.
class Standardize final : public TensorLayer {
 public:
  explicit Standardize(const Scaling& scaling, DType dtype = float32, std::string name = {});
};

/// A function of one to eight tensors, or of a vector of them. The function runs once, on traced values, and the model
/// saves the operations that it recorded.
class Lambda final : public TensorLayer {
 public:
  explicit Lambda(TensorFunction<Tensor> function, std::string name = {});
};

/// Turns tensors into a distribution.
class DistributionLayer final : public Layer {
 public:
  /// A dense layer as wide as the head needs, followed by the head. The options are the dense layer's, except that the
  /// head's `start` gives the initial bias. A new model's first `fit` standardises the target as far as the head's
  /// `scaling` allows; see "Units" in docs/models.md.
  explicit DistributionLayer(const Head& head, DenseOptions options = {});
  /// The head describes the standardised target, and the layer gives the distribution in the target's own units. A head
  /// for positive values is scaled by the root mean square, and not shifted. A head that allows no scaling, as for
  /// counts, is an ArgumentError.
  DistributionLayer(const Head& head, const Scaling& target, DenseOptions options = {});
  /// A function of tensors, as for Lambda. It runs once, on traced values, and a saved model does not need it.
  explicit DistributionLayer(TensorFunction<Distribution> function, std::string name = {});

  template <std::convertible_to<Tensor>... Inputs>
  Distribution operator()(const Inputs&... inputs) const {
    return Layer::operator()(inputs...).distribution();
  }
};

}  // namespace mixden
