#include "estimator/network.hpp"

#include <fmt/core.h>

#include <numbers>

#include "core/hash.hpp"
#include "core/shapes.hpp"
#include "estimator/families.hpp"
#include "estimator/scale_floor.hpp"
#include "estimator/widening.hpp"
#include "layers/standardize.hpp"
#include "mixden/combinators.hpp"
#include "mixden/ensemble.hpp"

namespace mixden::detail {
namespace {

constexpr int sines_per_feature = 4;

/// What all members of an ensemble learn from the rows before training.
struct Units {
  explicit Units(const Examples& training) : features(Scaling::of(training.x)) {
    for (int k = 0; k < training.targets; ++k) {
      const std::vector<double> values = training.observed(k);
      const Scaling own = values.empty() ? Scaling{{0}, {1}} : Scaling::of(values);
      targets.mean.push_back(own.mean[0]);
      targets.stddev.push_back(own.stddev[0]);
      floors.push_back(scale_floor(values));
    }
  }

  Scaling features;
  Scaling targets;
  std::vector<double> floors;
};

/// One component of the mixture over all targets. `features` is the model's input. Each head for a run of targets
/// passes through `adjust`.
Head component_head(const EstimatorOptions& options, const Tensor& features, const Examples& examples,
                    const std::function<Head(const Head&, int first_target, int targets)>& adjust) {
  const int targets = examples.targets;
  const std::vector<FamilyChoice> choices = family_choices(options);
  if (const Family* all = choices[0].family; !is_mixed(options.family) && all->vector && (targets > 1 || !all->scalar))
    return adjust(all->vector(targets), 0, targets);
  const Tensor trials = trials_column(options) ? select(features, examples.facts.trials_input)
                                               : Tensor(trials_number(options).value_or(0));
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

/// For one target among others of different families, which the layer cannot scale together.
Head in_own_units(Head head, double mean, double deviation) {
  if (std::exchange(head.scaling, TargetScaling::none) == TargetScaling::none) return head;
  head.build = [=, build = head.build](const Tensor& outputs) { return Affine(build(outputs), mean, deviation); };
  return head;
}

Layer head_layer(EstimatorOptions options, const Candidate& settings, const Examples& training, const Units& units,
                 const Tensor& features, const Parameter& widening) {
  options.family = settings.family;
  const bool mixed = is_mixed(options.family);
  const TargetScaling allowed =
      mixed ? TargetScaling::none
            : component_head(options, features, training, [](const Head& head, int, int) { return head; }).scaling;
  const Scaling scaling = limited_to(allowed, units.targets);
  const auto adjust = [&](const Head& head, int first, int count) {
    const Scaling own = mixed ? limited_to(head.scaling, units.targets) : scaling;
    std::vector<double> floors(count);
    for (int k = 0; k < count; ++k) floors[k] = units.floors[first + k] / own.stddev[first + k];
    const Head spread = with_spread(head, when_training(1.0, widening), floors);
    return mixed ? in_own_units(spread, own.mean[first], own.stddev[first]) : spread;
  };
  const Head head = heads::mixture(settings.components, component_head(options, features, training, adjust));
  // Small first weights leave the components where the head starts them, at the quantiles of a normal.
  const DenseOptions dense{.name = "head", .kernel_initializer = initializers::normal(0.02)};
  return allowed == TargetScaling::none ? DistributionLayer(head, dense) : DistributionLayer(head, scaling, dense);
}

Model build_network(const EstimatorOptions& options, const Candidate& settings, const Examples& training,
                    const Units& units, std::uint64_t seed) {
  const Parameter widening = Parameter::buffer(settings.widening);
  ModelOptions model{.seed = seed, .parameters = {{std::string(widening_name), widening}}};
  const Tensor features = Input(training.x.size(), float64, "features");
  Tensor x = Standardize(units.features)(features);
  if (settings.periodic) {
    // After Gorishniy, Rubachev and Babenko (2022).
    const Shape shape{x.size(), sines_per_feature};
    const Parameter& frequencies = model.parameters["frequencies"] = Parameter(shape, initializers::normal(2));
    const Parameter& phases = model.parameters["phases"] = Parameter(shape, initializers::uniform(std::numbers::pi));
    x = concatenate({x, 0.5 * flatten(sin(expand_dims(x, -1) * frequencies + phases))});
  }
  for (std::size_t k = 0; k < options.hidden.size(); ++k) {
    x = Dense(options.hidden[k], silu,
              {.name = fmt::format("hidden_{}", k), .kernel_initializer = initializers::he_normal()})(x);
    if (settings.dropout > 0) x = Dropout(settings.dropout)(x);
  }
  return {features, head_layer(options, settings, training, units, features, widening)(x), model};
}

}  // namespace

double network_bytes(EstimatorOptions options, const Candidate& settings, const Examples& training) {
  options.family = settings.family;
  const Tensor features = Input(training.x.size(), float64);
  const Head head = component_head(options, features, training, [](const Head& own, int, int) { return own; });
  std::vector<double> widths(options.hidden.begin(), options.hidden.end());
  widths.push_back(settings.components * (head.width + 1.0));
  // A weight comes with its gradients, Adam's two averages and their copies in the file; a unit with four lines of a
  // tile.
  constexpr double per_weight = 40;
  constexpr double per_unit = 1024;
  double bytes = 0;
  double inputs = training.x.size();
  for (const double width : widths) bytes += (per_weight * std::exchange(inputs, width) + per_unit) * width;
  return bytes;
}

Model build_model(const EstimatorOptions& options, const Candidate& settings, const Examples& training) {
  const Units units(training);
  if (options.ensemble == 1) return build_network(options, settings, training, units, options.seed);
  std::vector<Model> members;
  members.reserve(options.ensemble);
  for (int k = 0; k < options.ensemble; ++k)
    members.push_back(build_network(options, settings, training, units, mix(options.seed, k)));
  return Ensemble(members);
}

}  // namespace mixden::detail
