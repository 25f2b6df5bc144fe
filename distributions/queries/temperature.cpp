#include "distributions/families/categorical.hpp"
#include "distributions/registry.hpp"

namespace mixden {

using namespace detail;

Distribution Distribution::tempered(Temperature temperature) const {
  require(domains::positive.contains(temperature.weights), "the temperature of the weights", temperature.weights,
          "positive and finite");
  require(domains::positive.contains(temperature.spread), "the temperature of the spread", temperature.spread,
          "positive and finite");
  Spec spec = impl().spec();
  for (Distribution& part : spec.parts) part = part.tempered(temperature);
  if (const auto* categorical = dynamic_cast<const CategoricalImpl*>(&impl())) {
    spec.parameters = {{"logits", categorical->logits() / temperature.weights}};
  } else if (spec.parts.empty() && temperature.spread != 1 && kind() != "deterministic") {
    if (!spec.parameters.contains("loc"))
      fail<ArgumentError>("{} has no spread about a location for a temperature to change", kind());
    for (auto& [name, tensor] : spec.parameters) {
      if (name.starts_with("scale")) tensor = tensor * std::sqrt(temperature.spread);
      if (name == "concentration") tensor = tensor / temperature.spread;
    }
  }
  return make_distribution(std::move(spec));
}

}  // namespace mixden
