// The layers that slide a window along the steps of a row, or take in all of them.
#include <algorithm>
#include <cmath>

#include "core/shapes.hpp"
#include "graph/recurrence.hpp"
#include "graph/traversal.hpp"
#include "layers/dense.hpp"

namespace mixden {

using namespace detail;

namespace {

struct Window {
  Window(int extent, int step, int spacing, Padding kind)
      : size(extent), stride(step), dilation(spacing), padding(kind) {
    require(size > 0, "the window's size", size, "positive");
    require(stride > 0, "the stride", stride, "positive");
    require(dilation > 0, "the dilation", dilation, "positive");
    size_of({size, dilation});
  }

  int reach() const { return (size - 1) * dilation + 1; }

  /// From [… , steps, channels] to [… , windows, size, channels], with `filler` beyond the ends. It copies nothing.
  Tensor cut(const Tensor& x, double filler) const {
    const int steps = x.shape().end()[-2];
    if (padding == Padding::valid && steps < reach())
      fail<ShapeError>("the input has shape {}, with fewer steps than a window's {}", to_string(x.shape()), reach());
    const int windows = (padding == Padding::valid ? steps - reach() : steps - 1) / stride + 1;
    const int overhang = std::max(0, (windows - 1) * stride + reach() - steps);
    const int before = padding == Padding::causal ? reach() - 1 : overhang / 2;
    std::vector<int> indices(size_of({windows, size}));
    for (int k = 0; k < std::ssize(indices); ++k) {
      const int step = k / size * stride + k % size * dilation - before;
      indices[k] = step >= 0 && step < steps ? step : steps;
    }
    const Tensor padded = concatenate({x, Tensor::shared({1, 1}, {filler})}, -2);
    return reshape(gather(padded, indices, -2), join(drop_last(x.shape(), 2), {windows, size, x.shape().back()}));
  }

  int size;
  int stride;
  int dilation;
  Padding padding;
};

class ConvolutionImpl final : public DenseImpl {
 public:
  ConvolutionImpl(int filters, int size, Activation activation, const Conv1DOptions& options)
      : DenseImpl("conv1d", filters, std::move(activation),
                  {options.name, options.kernel_initializer, options.bias_initializer, options.kernel_penalty,
                   options.bias_penalty, options.use_bias}),
        window_(size, options.stride, options.dilation, options.padding) {}

  Outputs call(const std::vector<Tensor>& inputs) override {
    const bool is_step = only(inputs).rank() == 1 && has_sequences(sorted(inputs));
    const Tensor windows = is_step ? recent_steps(inputs[0]) : window_.cut(only(inputs, 2), 0);
    return apply(reshape(windows, join(drop_last(windows.shape(), 2), {-1})), take_last(windows.shape(), 2));
  }

 private:
  /// The window that ends at this step of a sequence. A state holds the steps before it.
  Tensor recent_steps(const Tensor& x) const {
    if (window_.size == 1 && window_.stride == 1) return expand_dims(x, 0);
    if (window_.padding != Padding::causal || window_.stride != 1)
      fail<ShapeError>("nothing can look ahead in a sequence, so its padding must be causal, and its stride 1");
    const Tensor earlier = make_state(x.dtype(), {window_.reach() - 1, x.size()});
    const Tensor all = concatenate({earlier, expand_dims(x, 0)}, 0);
    std::vector<int> taps = iota(window_.size);
    for (int& tap : taps) tap *= window_.dilation;
    return carry(gather(all, taps, 0), earlier, slice(all, 1, window_.reach(), 0));
  }

  Window window_;
};

class WindowPoolImpl final : public LayerBase {
 public:
  WindowPoolImpl(Pooling pooling, int size, const Pool1DOptions& options)
      : LayerBase("pool1d", options.name),
        pooling_(pooling),
        window_(size, options.stride == 0 ? size : options.stride, 1, options.padding) {}

  Outputs call(const std::vector<Tensor>& inputs) override {
    const Tensor& x = only(inputs, 2);
    if (pooling_ == Pooling::max) return max(window_.cut(x, -INFINITY), -2);
    return sum(window_.cut(x, 0), -2) / sum(window_.cut(broadcast_to(1.0, {x.shape().end()[-2], 1}), 0), -2);
  }

 private:
  Pooling pooling_;
  Window window_;
};

class SetPoolImpl final : public LayerBase {
 public:
  SetPoolImpl(Pooling pooling, std::string name) : LayerBase("global_pool", std::move(name)), pooling_(pooling) {}

  Outputs call(const std::vector<Tensor>& inputs) override {
    if (inputs.size() != 2) return pooling_ == Pooling::max ? max(only(inputs, 2), -2) : mean(only(inputs, 2), -2);
    const Tensor x = only({inputs[0]}, 2);
    if (inputs[1].shape() != drop_last(x.shape())) {
      fail<ShapeError>("the mask has shape {}, but members of shape {} need {}", to_string(inputs[1].shape()),
                       to_string(x.shape()), to_string(drop_last(x.shape())));
    }
    const Tensor present = expand_dims(cast(where(inputs[1], 1.0, 0.0), x.dtype()), -1);
    const Tensor count = sum(present, -2);
    if (pooling_ == Pooling::max) return where(count, max(where(present, x, -INFINITY), -2), 0.0);
    return sum(where(present, x, 0.0), -2) / maximum(count, 1.0);
  }

 private:
  Pooling pooling_;
};

}  // namespace

Conv1D::Conv1D(int filters, int kernel_size, Activation activation, const Conv1DOptions& options)
    : TensorLayer(std::make_shared<ConvolutionImpl>(filters, kernel_size, std::move(activation), options)) {}

Pool1D::Pool1D(Pooling pooling, int size, const Pool1DOptions& options)
    : TensorLayer(std::make_shared<WindowPoolImpl>(pooling, size, options)) {}

GlobalPool::GlobalPool(Pooling pooling, std::string name)
    : TensorLayer(std::make_shared<SetPoolImpl>(pooling, std::move(name))) {}

}  // namespace mixden
