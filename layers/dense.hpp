#pragma once

#include "layers/layer.hpp"

namespace mixden::detail {

class DenseImpl : public LayerImpl {
 public:
  DenseImpl(std::string kind_name, int units, Activation activation, DenseOptions options);

  Outputs call(const std::vector<Tensor>& inputs) override;
  void track(Tracker& tracker) override;

 private:
  int units_;
  Activation activation_;
  DenseOptions options_;
  Parameter kernel_;
  Parameter bias_;
};

/// The width of a layer's only input. Throws if it differs from `known`, where that is not 0.
int input_width(const std::vector<Tensor>& inputs, int known);

}  // namespace mixden::detail
