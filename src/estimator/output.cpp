#include "estimator/output.hpp"

#include <algorithm>

#include "core/moments.hpp"
#include "distributions/registry.hpp"
#include "estimator/exposure.hpp"
#include "estimator/families.hpp"
#include "estimator/joints.hpp"
#include "estimator/scale_floor.hpp"
#include "estimator/target_bounds.hpp"
#include "layers/standardize.hpp"
#include "mixden/bounds.hpp"
#include "mixden/combinators.hpp"
#include "mixden/joint_layers.hpp"

namespace mixden::detail {
namespace {

/// One target, as its head describes it.
struct Outcome {
  Outcome(const TargetFacts::Target& facts, FamilyChoice chosen, bool is_exposed)
      : choice(std::move(chosen)),
        masses(choice.has_masses ? masses_for(facts, *choice.family, is_exposed) : std::vector<double>()),
        values(facts.values_but(masses)),
        summary(values) {
    summary.largest = facts.classes > 0 ? facts.classes - 1 : facts.most;
    const ValueProfile& profile = facts.profile;
    for (const double mass : masses) logits.push_back(std::log(1.0 + std::ranges::count(profile.values, mass)));
    logits.push_back(std::log(1.0 + static_cast<double>(values.size())));
    Moments moments;
    for (const double value : values.size() > 1 ? values : profile.values) moments.add(value);
    mean = static_cast<double>(moments.mean);
    // A sample can miss the few values that differ, and a single row shows only its own size.
    const double otherwise = profile.most > profile.least      ? (profile.most - profile.least) / 16
                             : profile.count == 1 && mean != 0 ? std::abs(mean)
                                                               : 1;
    deviation = moments.stddev(std::numeric_limits<double>::epsilon()).value_or(otherwise);
    floor = scale_floor(values, deviation, choice.family->name == "log_normal");
  }

  FamilyChoice choice;
  std::vector<double> masses;
  /// The starting logits of the masses, and last that of all other values.
  std::vector<double> logits;
  /// A sample of the target's values, without the masses.
  std::vector<double> values;
  TargetSummary summary;
  double mean = 0;
  double deviation = 1;
  double floor = 0;
  Interval bounds{-INFINITY, INFINITY};
};

/// Widens a head's components: multiplies their spread by `factor`, and keeps it above `floor` + `drift` · `deviation`.
/// The tensors are for each coordinate, in the head's units. Most families do this through their `widened`; a
/// log-normal also needs a ceiling, and classes have only logits to divide.
struct Spread {
  Tensor factor;
  Tensor floor;
  Tensor deviation;
  /// The standard deviation of the target's logarithms.
  double log_deviation;
  /// See Doubt::drift.
  Tensor drift;

  Distribution operator()(const Distribution& distribution) const {
    const std::string& kind = distribution.kind();
    if (kind == "log_normal") {
      // The mean grows as the exponential of the squared scale, so even a component of little weight needs a limit.
      const Tensor scale = distribution.impl().widened(factor, floor).parameter("scale") + drift * log_deviation;
      return LogNormal(distribution.parameter("loc"), minimum(scale, std::clamp(4 * log_deviation, 1.5, 8.0)));
    }
    // The variance of counts can only be raised through a factor.
    const Tensor wider_by = distribution.impl().is_discrete(0) ? factor * (1.0 + minimum(drift, 10.0)) : factor;
    if (Distribution wider = distribution.impl().widened(wider_by, floor + drift * deviation); wider.defined())
      return wider;
    Spec spec = distribution.impl().spec();
    if (kind == "bernoulli" || kind == "categorical")
      spec.parameters["logits"] = spec.parameters.at("logits") / wider_by;
    for (Distribution& part : spec.parts) {
      // A mixture's weights are no prediction of their own.
      if (!kind.starts_with("mixture") || &part != spec.parts.data()) part = (*this)(part);
    }
    return make_distribution(std::move(spec));
  }
};

/// The head, with `change` applied to the distribution that it builds.
Head changed(Head head, const std::function<Distribution(const Distribution&)>& change) {
  head.build = [=, build = head.build](const Tensor& outputs) { return change(build(outputs)); };
  return head;
}

/// A mixture of the outcome's point masses and the base. The outputs are the mixture's logits, and then the base's own.
Head with_masses(const Head& base, const Outcome& outcome) {
  if (outcome.masses.empty()) return base;
  const auto first = static_cast<int>(outcome.logits.size());
  const auto build = [=, masses = outcome.masses](const Tensor& outputs) {
    std::vector<Distribution> parts;
    parts.reserve(masses.size() + 1);
    for (const double mass : masses) parts.push_back(Deterministic(mass));
    parts.push_back(base.build(slice(outputs, first, first + base.width)));
    return Mixture(Categorical::from_logits(slice(outputs, 0, first)), parts);
  };
  const auto start = [=, logits = outcome.logits](double position) {
    std::vector<double> outputs = logits;
    for (double& logit : outputs) logit -= std::ranges::max(logits);
    std::ranges::copy(base.start(position), std::back_inserter(outputs));
    return outputs;
  };
  return {first + base.width, build, start};
}

class Builder {
 public:
  Builder(const Blueprint& blueprint, const Tensor& input, Doubt doubt)
      : blueprint_(blueprint), doubt_(std::move(doubt)) {
    EstimatorOptions options = blueprint.options;
    if (!options.head) options.family = blueprint.settings.family;
    const std::optional<std::string> column = trials_column(options);
    const Tensor trials =
        column ? select(input, blueprint.encoder.input_of(*column)) : Tensor(trials_number(options).value_or(0));
    if (!options.exposure.empty())
      exposure_ = select(input, blueprint.encoder.input_of(options.exposure)) / blueprint.study.mean_exposure;
    const std::vector<Interval> bounds = bounds_of(options);
    for (FamilyChoice& choice : family_choices(options)) {
      Outcome& outcome = outcomes_.emplace_back(blueprint.study.facts.targets[outcomes_.size()], std::move(choice),
                                                exposure_.defined());
      outcome.summary.trials = trials;
      // A bound at which the family ends anyway would only slow its queries.
      const auto [low, high] = bounds[outcomes_.size() - 1];
      const Domain& support = outcome.choice.family->support;
      outcome.bounds = {low > support.low ? low : -INFINITY, high < support.high ? high : INFINITY};
    }
  }

  Layer layer() const {
    // Small first weights leave the components where the head starts them.
    const DenseOptions dense{.name = "head", .kernel_initializer = initializers::normal(0.02)};
    const int components = blueprint_.settings.components;
    if (blueprint_.settings.joint == flow_joint) return flow();
    if (blueprint_.settings.joint == autoregressive_joint) {
      std::vector<Head> each;
      each.reserve(outcomes_.size());
      for (const Outcome& outcome : outcomes_)
        each.push_back(own_head(outcome, outcome.choice.family->mixes_to_itself ? 0 : components));
      return Autoregressive(each, {.target = scaling_of(outcomes_), .name = "head"});
    }
    if (const std::optional<Head> joint = joint_head()) {
      Head head = heads::mixture(components, widened(*joint, outcomes_));
      if (std::ranges::any_of(outcomes_, is_bounded, &Outcome::bounds)) {
        if (!blueprint_.options.head && outcomes_.size() > 1 && outcomes_[0].choice.name == usual_family)
          head = changed(head, std::bind_front(weighted_by_share_within, all_bounds(), scaling_of(outcomes_)));
        return DistributionLayer(heads::bounded(head, all_bounds(), scaling_of(outcomes_)), dense);
      }
      return head.scaling == TargetScaling::none ? DistributionLayer(head, dense)
                                                 : DistributionLayer(head, scaling_of(outcomes_), dense);
    }
    if (outcomes_.size() == 1) return DistributionLayer(own_head(outcomes_[0], components), dense);
    std::vector<Head> blocks;
    blocks.reserve(outcomes_.size());
    for (const Outcome& outcome : outcomes_) blocks.push_back(own_head(outcome, 0));
    return DistributionLayer(heads::mixture(components, heads::blockwise(blocks)), dense);
  }

  double width() const {
    // These layers hold networks of their own, which cost about as much as this many outputs.
    const auto targets = static_cast<double>(outcomes_.size());
    if (blueprint_.settings.joint == flow_joint) return 400 + 80 * targets;
    if (blueprint_.settings.joint == autoregressive_joint) return targets * (60 + 8 * blueprint_.settings.components);
    double each = 1;
    if (const std::optional<Head> joint = joint_head()) return blueprint_.settings.components * (joint->width + each);
    for (const Outcome& outcome : outcomes_) each += own_head(outcome, 0).width;
    return blueprint_.settings.components * each;
  }

 private:
  std::vector<Interval> all_bounds() const {
    std::vector<Interval> bounds(outcomes_.size());
    std::ranges::transform(outcomes_, bounds.begin(), &Outcome::bounds);
    return bounds;
  }

  Layer flow() const {
    std::vector<Interval> bounds = all_bounds();
    for (std::size_t k = 0; k < bounds.size(); ++k)
      bounds[k].low = std::max(bounds[k].low, outcomes_[k].choice.family->support.low);
    // A flow's normals are often several times narrower than the targets, and take a drift only as a factor.
    const Tensor widening = doubt_.factor * (1.0 + 5.0 * doubt_.drift);
    return SplineFlow(static_cast<int>(bounds.size()),
                      {.target = scaling_of(outcomes_), .bounds = bounds, .widening = widening, .name = "head"});
  }

  /// One component for all targets, unless each needs a head and units of its own.
  std::optional<Head> joint_head() const {
    if (blueprint_.options.head) return blueprint_.options.head;
    const Outcome& first = outcomes_[0];
    const Family& family = *first.choice.family;
    if (is_mixed(blueprint_.settings.family) || first.choice.has_masses || first.choice.with_zeros ||
        exposure_.defined())
      return std::nullopt;
    if (family.vector && (outcomes_.size() > 1 || !family.scalar))
      return family.vector(static_cast<int>(outcomes_.size()));
    return outcomes_.size() == 1 ? std::optional(family.scalar(first.summary)) : std::nullopt;
  }

  /// The head for one target, in that target's units. With 0 components it is a single component, for an outer mixture.
  Head own_head(const Outcome& outcome, int components) const {
    Head head = widened(outcome.choice.family->scalar(outcome.summary), {&outcome, 1});
    if (outcome.choice.with_zeros) head = outcome.choice.with_zeros(head);
    const Scaling units = limited_to(head.scaling, scaling_of({&outcome, 1}));
    if (components > 0) head = heads::mixture(components, head);
    if (std::exchange(head.scaling, TargetScaling::none) != TargetScaling::none) {
      head = changed(
          head, [units](const Distribution& standard) { return Affine(standard, units.mean[0], units.stddev[0]); });
    }
    if (is_bounded(outcome.bounds))
      head = changed(
          head, [bounds = outcome.bounds](const Distribution& open) { return Bounded(open, bounds.low, bounds.high); });
    head = with_masses(head, outcome);
    if (!exposure_.defined()) return head;
    return changed(head, [times = exposure_](const Distribution& usual) { return exposed(usual, times); });
  }

  static Scaling scaling_of(std::span<const Outcome> outcomes) {
    Scaling units;
    for (const Outcome& outcome : outcomes) {
      units.mean.push_back(outcome.mean);
      units.stddev.push_back(outcome.deviation);
    }
    return units;
  }

  Head widened(const Head& head, std::span<const Outcome> outcomes) const {
    const Scaling units = limited_to(head.scaling, scaling_of(outcomes));
    const auto in_units = [&](double Outcome::* field) {
      std::vector<double> values(outcomes.size());
      for (std::size_t k = 0; k < values.size(); ++k) values[k] = outcomes[k].*field / units.stddev[k];
      return values.size() == 1 ? Tensor(values[0])
                                : cast(Tensor::shared({static_cast<int>(values.size())}, values), float32);
    };
    return changed(head, Spread{doubt_.factor, in_units(&Outcome::floor), in_units(&Outcome::deviation),
                                outcomes[0].summary.log_deviation, doubt_.drift});
  }

  const Blueprint& blueprint_;
  Doubt doubt_;
  /// The row's exposure over the mean exposure. Undefined if there is none.
  Tensor exposure_;
  std::vector<Outcome> outcomes_;
};

}  // namespace

Layer output_layer(const Blueprint& blueprint, const Tensor& input, const Doubt& doubt, const Parameter& widening) {
  // A network can pass through every one of a handful of rows, so no spread that it learns from them is to be trusted.
  const double rows = std::max(3.0, blueprint.study.independent_rows);
  const Tensor ignorance = when_training(0.0, std::pow(4 / rows, 2));
  return Builder(blueprint, input, {when_training(1.0, widening) * doubt.factor, doubt.drift + ignorance}).layer();
}

double output_cost(const Blueprint& blueprint) {
  return Builder(blueprint, encoded_input(blueprint.encoder), {}).width();
}

}  // namespace mixden::detail
