#include "mixden/trunk.hpp"

#include <fmt/core.h>

#include "mixden/layers.hpp"
#include "mixden/operations.hpp"

namespace mixden {

Tensor dense_trunk(const Features& features, const TrunkSettings& settings) {
  Tensor x = features.flat;
  for (std::size_t k = 0; k < settings.hidden.size(); ++k) {
    // After the last layer, dropout would be noise in the prediction that nothing could average out.
    if (k > 0 && settings.dropout > 0) x = Dropout(settings.dropout)(x);
    x = Dense(settings.hidden[k], silu,
              {.name = fmt::format("hidden_{}", k), .kernel_initializer = initializers::he_normal()})(x);
  }
  return x;
}

}  // namespace mixden
