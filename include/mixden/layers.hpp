#pragma once

#include <concepts>
#include <functional>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "mixden/heads.hpp"
#include "mixden/module.hpp"
#include "mixden/operations.hpp"
#include "mixden/outputs.hpp"

namespace mixden {

namespace detail {

class LayerImpl;

template <std::size_t>
using TensorAt = const Tensor&;

/// A function of one to eight tensors, or of a vector of them, as a function of a vector.
template <class Result>
class TensorFunction {
 public:
  template <class F>
    requires(!std::derived_from<F, Module> && !std::same_as<F, TensorFunction> && !std::same_as<F, Head>)
  TensorFunction(F function) {
    adopt<1>(std::move(function));
  }

  /// 0 if it takes any number.
  std::size_t arity() const { return arity_; }
  Result operator()(const std::vector<Tensor>& arguments) const { return function_(arguments); }

 private:
  template <std::size_t N, class F>
  void adopt(F function) {
    if constexpr (N > 8) {
      function_ = std::move(function);
    } else {
      [&]<std::size_t... I>(std::index_sequence<I...>) {
        if constexpr (std::invocable<F&, TensorAt<I>...>) {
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

}  // namespace detail

/// A step of a network. It is a handle: copies share their parameters, and calling one twice ties them.
/// Its name is its path in a model. An unnamed one is called after its kind: `dense`, `dense_1` and so on.
class Layer : public Module {
 public:
  const std::string& name() const;
  const std::string& kind() const;

  /// For any number of outputs. Throws ShapeError if the inputs do not suit the layer.
  Outputs call(const std::vector<Tensor>& inputs) const;
  template <std::convertible_to<Tensor>... Inputs>
  Output operator()(const Inputs&... inputs) const {
    return call(std::vector<Tensor>{static_cast<const Tensor&>(inputs)...}).only();
  }

  void track(Tracker& tracker) override;
  const void* identity() const override { return impl_.get(); }

  /// \cond
  explicit Layer(std::shared_ptr<detail::LayerImpl> impl) : impl_(std::move(impl)) {}
  const std::shared_ptr<detail::LayerImpl>& impl() const { return impl_; }
  /// \endcond

 private:
  void on_freeze(bool frozen) override;

  std::shared_ptr<detail::LayerImpl> impl_;
};

/// A layer that gives a tensor.
class TensorLayer : public Layer {
 public:
  using Layer::Layer;

  template <std::convertible_to<Tensor>... Inputs>
  Tensor operator()(const Inputs&... inputs) const {
    return Layer::operator()(inputs...).tensor();
  }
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

/// activation(x · kernel + bias) along the last axis. The first input fixes its width and element type.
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

/// A function of one to eight tensors, or of a vector of them. It runs once, on traced values, and what it did is
/// saved.
class Lambda final : public TensorLayer {
 public:
  explicit Lambda(detail::TensorFunction<Tensor> function, std::string name = {});
};

/// Turns tensors into a distribution.
class DistributionLayer final : public Layer {
 public:
  /// A dense layer as wide as the head needs, and then the head. The options are the dense layer's, except that the
  /// head gives the first bias.
  explicit DistributionLayer(const Head& head, DenseOptions options = {});
  /// The head describes the standardised target, and the layer gives the distribution in the target's own units. A head
  /// for positive values is scaled by the root mean square, and not shifted. One that allows no scaling, as for counts,
  /// is an ArgumentError.
  DistributionLayer(const Head& head, const Scaling& target, DenseOptions options = {});
  /// A function of tensors, as for Lambda. It runs once, on traced values, and a saved model does not need it.
  explicit DistributionLayer(detail::TensorFunction<Distribution> function, std::string name = {});

  template <std::convertible_to<Tensor>... Inputs>
  Distribution operator()(const Inputs&... inputs) const {
    return Layer::operator()(inputs...).distribution();
  }
};

}  // namespace mixden
