#pragma once

#include "layers/layer.hpp"

namespace mixden::detail {

class DenseImpl : public LayerBase {
 public:
  DenseImpl(std::string kind, int units, Activation activation, DenseOptions options);

  Outputs call(const std::vector<Tensor>& inputs) override {
    const Tensor& x = only(inputs, 1);
    return apply(x, {x.shape().back()});
  }

 protected:
  /// The kernel has the shape `input_axes` followed by the units. The last axis of `x` is `input_axes` flattened.
  Tensor apply(const Tensor& x, const Shape& input_axes);

 private:
  int units_;
  Activation activation_;
  DenseOptions options_;
};

}  // namespace mixden::detail
