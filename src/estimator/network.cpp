#include "estimator/network.hpp"

#include <set>

#include "core/fail.hpp"
#include "core/hash.hpp"
#include "core/shapes.hpp"
#include "estimator/families.hpp"
#include "estimator/features.hpp"
#include "estimator/scale_floor.hpp"
#include "estimator/widening.hpp"
#include "layers/standardize.hpp"
#include "mixden/combinators.hpp"
#include "mixden/ensemble.hpp"

namespace mixden::detail {
namespace {

RowMoments moments_of(const Examples& examples) {
  RowMoments moments;
  for (std::size_t row = 0; row < examples.rows(); ++row) moments.add(examples, row);
  return moments;
}

/// What all members of an ensemble learn from the rows before training.
struct Units {
  Units(const Examples& training, const RowMoments& moments) : features(moments.inputs()), targets(moments.targets()) {
    for (int k = 0; k < training.targets; ++k) floors.push_back(scale_floor(training.observed(k)));
  }

  Scaling features;
  Scaling targets;
  std::vector<double> floors;
};

/// One component of the mixture over all targets. `features` is the model's input. Each head for a run of targets
/// passes through `adjust`.
Head component_head(const Blueprint& blueprint, const Tensor& features,
                    const std::function<Head(const Head&, int first_target, int targets)>& adjust) {
  const Examples& examples = blueprint.training;
  const int targets = examples.targets;
  EstimatorOptions options = blueprint.options;
  if (options.head) return adjust(*options.head, 0, targets);
  options.family = blueprint.settings.family;
  const std::vector<FamilyChoice> choices = family_choices(options);
  if (const Family* all = choices[0].family; !is_mixed(options.family) && all->vector && (targets > 1 || !all->scalar))
    return adjust(all->vector(targets), 0, targets);
  const std::optional<std::string> column = trials_column(options);
  const Tensor trials =
      column ? select(features, blueprint.encoder.input_of(*column)) : Tensor(trials_number(options).value_or(0));
  std::vector<Head> blocks;
  for (int k = 0; k < targets; ++k) {
    const auto& [name, family, with_zeros] = choices[k];
    const TargetFacts::Target& facts = examples.facts.targets[k];
    TargetSummary target(examples.observed(k));
    target.largest = facts.classes > 0 ? facts.classes - 1 : facts.most;
    target.trials = trials;
    const Head head = adjust(family->scalar(target), k, 1);
    blocks.push_back(with_zeros ? with_zeros(head) : head);
  }
  return blocks.size() == 1 ? blocks[0] : heads::blockwise(blocks);
}

Head unadjusted(const Head& head, int /*first_target*/, int /*targets*/) { return head; }

/// For one target among others of different families, which the layer cannot scale together.
Head in_own_units(Head head, double mean, double deviation) {
  if (std::exchange(head.scaling, TargetScaling::none) == TargetScaling::none) return head;
  head.build = [=, build = head.build](const Tensor& outputs) { return Affine(build(outputs), mean, deviation); };
  return head;
}

Layer head_layer(const Blueprint& blueprint, const Units& units, const Tensor& features, const Parameter& widening) {
  const bool mixed = is_mixed(blueprint.settings.family);
  const TargetScaling allowed = mixed ? TargetScaling::none : component_head(blueprint, features, unadjusted).scaling;
  const Scaling scaling = limited_to(allowed, units.targets);
  const auto adjust = [&](const Head& head, int first, int count) {
    const Scaling own = mixed ? limited_to(head.scaling, units.targets) : scaling;
    std::vector<double> floors(count);
    for (int k = 0; k < count; ++k) floors[k] = units.floors[first + k] / own.stddev[first + k];
    const Head spread = with_spread(head, when_training(1.0, widening), floors);
    return mixed ? in_own_units(spread, own.mean[first], own.stddev[first]) : spread;
  };
  const Head head = heads::mixture(blueprint.settings.components, component_head(blueprint, features, adjust));
  // Small first weights leave the components where the head starts them, at the quantiles of a normal.
  const DenseOptions dense{.name = "head", .kernel_initializer = initializers::normal(0.02)};
  return allowed == TargetScaling::none ? DistributionLayer(head, dense) : DistributionLayer(head, scaling, dense);
}

Model build_network(const Blueprint& blueprint, const Units& units, std::uint64_t seed) {
  const auto& [options, encoder, settings, training] = blueprint;
  const Parameter widening = Parameter::buffer(settings.widening);
  const Tensor input = encoded_input(encoder);
  const Trunk trunk = options.trunk ? options.trunk : dense_trunk;
  const Tensor x =
      trunk(typed_features(encoder, input, units.features), {options.hidden, settings.dropout, settings.periodic});
  if (!x.defined() || x.shape().size() != 1)
    fail<ShapeError>("the trunk must give a vector for each row, but gave {}", x.defined() ? to_string(x) : "nothing");
  return {input, head_layer(blueprint, units, input, widening)(x),
          ModelOptions{.seed = seed, .parameters = {{std::string(widening_name), widening}}}};
}

}  // namespace

double network_bytes(const Blueprint& blueprint) {
  const Head head = component_head(blueprint, encoded_input(blueprint.encoder), unadjusted);
  std::vector<double> widths(blueprint.options.hidden.begin(), blueprint.options.hidden.end());
  widths.push_back(blueprint.settings.components * (head.width + 1.0));
  // A weight comes with its gradients, Adam's two averages and their copies in the file; a unit with four lines of a
  // tile.
  constexpr double per_weight = 40;
  constexpr double per_unit = 1024;
  double bytes = 0;
  double inputs = blueprint.encoder.expanded_width();
  for (const double width : widths) bytes += (per_weight * std::exchange(inputs, width) + per_unit) * width;
  return bytes;
}

Model build_model(const Blueprint& blueprint, const RowMoments* moments) {
  const EstimatorOptions& options = blueprint.options;
  const Units units(blueprint.training, moments ? *moments : moments_of(blueprint.training));
  if (options.ensemble == 1) return build_network(blueprint, units, options.seed);
  std::vector<Model> members;
  members.reserve(options.ensemble);
  for (int k = 0; k < options.ensemble; ++k) members.push_back(build_network(blueprint, units, mix(options.seed, k)));
  return Ensemble(members);
}

void check_own_parts(const Blueprint& blueprint) {
  if (!blueprint.options.trunk && !blueprint.options.head) return;
  const Units units(blueprint.training, moments_of(blueprint.training));
  const Model first = build_network(blueprint, units, 0);
  const Distribution output = first.outputs().distribution();
  if (!output.batch_shape().empty() || size_of(output.event_shape()) != blueprint.training.targets)
    fail<ShapeError>("there are {} target(s), but the head predicts {}", blueprint.training.targets, to_string(output));
  // Trial fits would train shared weights side by side, and the last fit would start from rows that it holds out.
  std::set<const Variable*> weights;
  for (const auto& [path, parameter] : first.parameters()) weights.insert(&parameter.variable());
  for (const auto& [path, parameter] : build_network(blueprint, units, 0).parameters()) {
    if (parameter.is_trainable() && weights.contains(&parameter.variable()))
      fail<ArgumentError>("the trunk gave the weights \"{}\" twice; it must make new layers each time, or freeze them",
                          path);
  }
}

}  // namespace mixden::detail
