#pragma once

#include "mixden/layer.hpp"

namespace mixden::detail {

/// A layer with small networks that read its input and some of the targets.
class ConditionerBase : public LayerBase {
 public:
  /// Throws ArgumentError unless the widths of the hidden layers are positive.
  ConditionerBase(std::string kind, std::string name, std::vector<int> hidden);

 protected:
  /// The only input, which must be a vector.
  static const Tensor& features_of(const std::vector<Tensor>& inputs);

  /// The outputs of the network `name`, which start near `start`. Without `known` targets the network is linear. The
  /// part that depends on the features alone is a separate term, so a prediction computes it once for all draws.
  Tensor outputs_of(const std::string& name, const Tensor& features, const Tensor& known,
                    const std::vector<double>& start);

 private:
  std::vector<int> hidden_;
};

}  // namespace mixden::detail
