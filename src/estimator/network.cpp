#include "estimator/network.hpp"

#include <numeric>
#include <set>

#include "core/fail.hpp"
#include "core/hash.hpp"
#include "core/shapes.hpp"
#include "estimator/output.hpp"
#include "estimator/widening.hpp"
#include "layers/ensemble.hpp"
#include "mixden/ensemble.hpp"
#include "mixden/operations.hpp"

namespace mixden::detail {
namespace {

Model build_network(const Blueprint& blueprint, std::uint64_t seed) {
  const EstimatorOptions& options = blueprint.options;
  const Candidate& settings = blueprint.settings;
  const Parameter widening = Parameter::buffer(settings.widening);
  const Tensor input = encoded_input(blueprint.encoder);
  const auto [features, doubt] = read_features(blueprint, input);
  const Trunk trunk = options.trunk ? options.trunk : dense_trunk;
  Tensor x = trunk(features, {options.hidden, settings.dropout});
  if (!x.defined() || x.shape().size() != 1)
    fail<ShapeError>("the trunk must give a vector for each row, but gave {}", x.defined() ? to_string(x) : "nothing");
  // The factor lets the shortcut's weights stay small, so that decay takes the hidden layers away first.
  if (settings.shortcut) x = concatenate({x, 3.0 * features.numbers});
  return {input, output_layer(blueprint, input, doubt, widening)(x),
          ModelOptions{.seed = seed, .parameters = {{std::string(widening_name), widening}}}};
}

}  // namespace

double network_products(const Blueprint& blueprint) {
  double products = 0;
  double inputs = flat_width(blueprint.encoder);
  for (const double width : blueprint.options.hidden) products += std::exchange(inputs, width) * width;
  return products + inputs * output_cost(blueprint);
}

// 40 bytes for a weight: itself, its gradients, Adam's two averages and their copies in the file. 1024 for a unit: four
// lines of a tile.
double network_bytes(const Blueprint& blueprint) {
  const std::vector<int>& hidden = blueprint.options.hidden;
  return 40 * network_products(blueprint) +
         1024 * std::accumulate(hidden.begin(), hidden.end(), output_cost(blueprint));
}

Model build_model(const Blueprint& blueprint) {
  const EstimatorOptions& options = blueprint.options;
  if (options.ensemble == 1) return build_network(blueprint, options.seed);
  std::vector<Model> members;
  members.reserve(options.ensemble);
  for (int k = 0; k < options.ensemble; ++k) members.push_back(build_network(blueprint, mix(options.seed, k)));
  return Ensemble(members);
}

int count_networks(const Model& model) {
  return model.kind() == ensemble_kind ? static_cast<int>(Ensemble::from(model).members().size()) : 1;
}

void check_own_parts(const Blueprint& blueprint) {
  if (!blueprint.options.trunk && !blueprint.options.head) return;
  const Model first = build_network(blueprint, 0);
  const Distribution output = first.outputs().distribution();
  const auto targets = std::ssize(blueprint.encoder.targets);
  if (!output.batch_shape().empty() || size_of(output.event_shape()) != targets)
    fail<ShapeError>("there are {} target(s), but the head predicts {}", targets, to_string(output));
  // Trial fits would train shared weights side by side, and the last fit would start from rows that it holds out.
  std::set<const Variable*> weights;
  for (const auto& [path, parameter] : first.parameters()) weights.insert(&parameter.variable());
  for (const auto& [path, parameter] : build_network(blueprint, 0).parameters()) {
    if (parameter.is_trainable() && weights.contains(&parameter.variable()))
      fail<ArgumentError>("the trunk gave the weights \"{}\" twice; it must make new layers each time, or freeze them",
                          path);
  }
}

}  // namespace mixden::detail
