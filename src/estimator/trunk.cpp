#include "mixden/trunk.hpp"

#include <fmt/core.h>

#include <numbers>

#include "mixden/layers.hpp"
#include "mixden/operations.hpp"

namespace mixden {
namespace {

/// Adds learnt sines of each value, after Gorishniy, Rubachev and Babenko (2022).
class WithSines final : public LayerBase {
 public:
  WithSines() : LayerBase("sines") {}

  Outputs call(const std::vector<Tensor>& inputs) override {
    constexpr int sines_per_value = 4;
    const Tensor& x = only(inputs, 1);
    const Shape shape{x.size(), sines_per_value};
    const Tensor frequencies = weight("frequencies", shape, initializers::normal(2));
    const Tensor phases = weight("phases", shape, initializers::uniform(std::numbers::pi));
    return concatenate({x, 0.5 * flatten(sin(expand_dims(x, -1) * frequencies + phases))});
  }
};

}  // namespace

Tensor dense_trunk(const Features& features, const TrunkSettings& settings) {
  Tensor x = settings.periodic ? make_layer<WithSines>()(features.flat) : features.flat;
  for (std::size_t k = 0; k < settings.hidden.size(); ++k) {
    x = Dense(settings.hidden[k], silu,
              {.name = fmt::format("hidden_{}", k), .kernel_initializer = initializers::he_normal()})(x);
    if (settings.dropout > 0) x = Dropout(settings.dropout)(x);
  }
  return x;
}

}  // namespace mixden
