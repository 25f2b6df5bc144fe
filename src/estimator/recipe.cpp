#include "estimator/recipe.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cmath>

#include "core/text.hpp"
#include "data/split.hpp"
#include "distributions/impl.hpp"
#include "estimator/families.hpp"
#include "mixden/callbacks.hpp"

namespace mixden::detail {
namespace {

Scaling training_scaling(const Rows& table, const Split& split) {
  Scaling scaling;
  std::vector<double> values(split.training_rows());
  for (int column = 0; column < table.width(); ++column) {
    for (std::size_t i = 0; i < values.size(); ++i) values[i] = table(split.training_row(i), column);
    const Scaling own = Scaling::of(values);
    scaling.mean.push_back(own.mean[0]);
    scaling.deviation.push_back(own.deviation[0]);
  }
  return scaling;
}

DistributionLayer head_layer(const EstimatorOptions& options, Scaling target) {
  const Family& family = family_named(options.family);
  const Head head =
      heads::mixture(options.components, family.head(static_cast<int>(options.targets.size()), estimator_scale_floor));
  // Small first weights leave the components where the head starts them.
  const DenseOptions dense{.name = "head", .kernel_initializer = initializers::normal(0.02)};
  if (family.units == Family::Units::fixed) return DistributionLayer(head, dense);
  for (std::size_t k = 0; k < target.mean.size() && family.units == Family::Units::scale; ++k) {
    target.deviation[k] = std::hypot(std::exchange(target.mean[k], 0), target.deviation[k]);
  }
  return {head, target, dense};
}

/// Whether a component that matters is close to the floor, in any row.
bool reaches_floor(const Distribution& marginal) {
  const Distribution mixture = marginal.kind() == "affine" ? marginal.parts()[0] : marginal;
  if (mixture.kind() != "mixture_same_family" || !mixture.parts()[1].impl().spec().parameters.contains("scale"))
    return false;
  const Tensor weights = softmax(mixture.parts()[0].parameter("logits"));
  const std::vector<double> close =
      where(weights > 0.01, mixture.parts()[1].parameter("scale") < 2 * estimator_scale_floor, 0.0).values();
  return std::ranges::find(close, 1) != close.end();
}

bool is_constant(const Rows& table, int column) {
  for (std::size_t row = 1; row < table.rows(); ++row) {
    if (table(row, column) != table(0, column)) return false;
  }
  return true;
}

}  // namespace

FitOptions plan_training(const EstimatorOptions& options, std::size_t rows) {
  constexpr std::size_t fewest_to_split = 20;
  FitOptions plan{.validation_split = rows < fewest_to_split ? 0 : options.validation_split,
                  .validate_on_tail = options.validate_on_tail,
                  .optimizer = Adam({.rate = options.learning_rate, .clip = {.norm = 10}}),
                  .weight_averaging = 0.995,
                  .seed = options.seed};
  plan.batch_size = options.batch_size != 0
                        ? options.batch_size
                        : static_cast<int>(std::clamp<std::size_t>(std::bit_floor(rows / 100), 32, 512));
  // Patience is reckoned in steps, since an epoch of a small table has few.
  const double steps_per_epoch = std::max(1.0, std::ceil(static_cast<double>(rows) / plan.batch_size));
  const auto epochs_for = [&](double steps, double least, double most) {
    return static_cast<int>(std::clamp(steps / steps_per_epoch, least, most));
  };
  plan.epochs = options.epochs != 0 ? options.epochs : epochs_for(100'000, 20, 2000);
  const int patience = epochs_for(3000, 6, 150);
  plan.callbacks = {ReduceOnPlateau({.factor = 0.5, .patience = patience / 3, .min_rate = options.learning_rate / 100}),
                    EarlyStopping({.patience = patience})};
  return plan;
}

Model build_model(const EstimatorOptions& options, const FitOptions& plan, const Rows& x, const Rows& y) {
  const Split split(x.rows(), plan.validation_split, plan.validate_on_tail, plan.seed);
  std::vector<Sequential::Step> steps{Input(x.width(), float64, "features"), Standardize(training_scaling(x, split))};
  for (const int units : options.hidden) {
    steps.emplace_back(
        Dense(units, elu,
              {.name = fmt::format("hidden_{}", steps.size() - 2), .kernel_initializer = initializers::he_normal()}));
  }
  steps.emplace_back(head_layer(options, training_scaling(y, split)));
  return Sequential(steps, {.seed = options.seed});
}

std::vector<std::string> find_warnings(const EstimatorOptions& options, const Model& model, const Rows& x,
                                       const Rows& y) {
  constexpr std::size_t rows_seen = 4096;
  const Distribution prediction = model.predict(x.slice(0, std::min(x.rows(), rows_seen)));
  std::vector<std::string> warnings;
  for (int k = 0; k < y.width(); ++k) {
    const std::string name = printable(options.targets[k]);
    if (is_constant(y, k))
      warnings.push_back(
          fmt::format("the target \"{}\" is constant, so only the scale floor bounds its density", name));
    if (reaches_floor(prediction.marginal(k))) {
      warnings.push_back(fmt::format(
          "a component of \"{}\" reached the scale floor ({} of the target's deviation); exact ties cause this, "
          "and the log-likelihood then reflects the floor",
          name, estimator_scale_floor));
    }
  }
  return warnings;
}

}  // namespace mixden::detail
