#include "distributions/families/categorical.hpp"
#include "distributions/registry.hpp"

namespace mixden {

using namespace detail;

Distribution Distribution::tempered(Temperature temperature) const {
  require(domains::positive.contains(temperature.weights), "the temperature of the weights", temperature.weights,
          "positive and finite");
  require(domains::positive.contains(temperature.spread), "the temperature of the spread", temperature.spread,
          "positive and finite");
  // A categorical distribution may be a mixture's weights, which `spread` must leave alone.
  if (dynamic_cast<const CategoricalImpl*>(&impl())) return impl().widened(temperature.weights, 0.0);
  if (!parts().empty()) {
    Spec spec = impl().spec();
    for (Distribution& part : spec.parts) part = part.tempered(temperature);
    return make_distribution(std::move(spec));
  }
  if (temperature.spread == 1) return *this;
  Distribution result = impl().widened(std::sqrt(temperature.spread), 0.0);
  if (!result.defined()) fail<ArgumentError>("{} has no spread of its own for a temperature to change", kind());
  return result;
}

}  // namespace mixden
