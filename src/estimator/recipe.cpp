#include "estimator/recipe.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <unordered_map>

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

DistributionLayer head_layer(const EstimatorOptions& options, const Head& component, Scaling target) {
  const Head head = heads::mixture(options.components, component);
  // Small first weights leave the components where the head starts them.
  const DenseOptions dense{.name = "head", .kernel_initializer = initializers::normal(0.02)};
  if (head.standardise == Standardise::not_at_all) return DistributionLayer(head, dense);
  for (std::size_t k = 0; k < target.mean.size() && head.standardise == Standardise::scale; ++k) {
    target.deviation[k] = std::hypot(std::exchange(target.mean[k], 0), target.deviation[k]);
  }
  return {head, target, dense};
}

/// The least scale of a component that matters, in any row, as a multiple of the floor.
double least_scale(const Distribution& marginal) {
  const Distribution mixture = marginal.kind() == "affine" ? marginal.parts()[0] : marginal;
  if (mixture.kind() != "mixture_same_family") return INFINITY;
  const auto& parameters = mixture.parts()[1].impl().spec().parameters;
  if (!parameters.contains("loc") || !parameters.contains("scale")) return INFINITY;
  const Tensor weights = softmax(mixture.parts()[0].parameter("logits"));
  return std::ranges::min(where(weights > 0.01, mixture.parts()[1].parameter("scale"), INFINITY).values()) /
         estimator_scale_floor;
}

/// The share of the rows that hold a column's most common value.
double tied_share(const Rows& table, int column) {
  std::unordered_map<double, std::size_t> counts;
  std::size_t most = 0;
  for (std::size_t row = 0; row < table.rows(); ++row) most = std::max(most, ++counts[table(row, column)]);
  return static_cast<double>(most) / static_cast<double>(table.rows());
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
  const Tensor features = Input(x.width(), float64, "features");
  std::vector<Sequential::Step> steps{features, Standardize(training_scaling(x, split))};
  for (const int units : options.hidden) {
    steps.emplace_back(
        Dense(units, elu,
              {.name = fmt::format("hidden_{}", steps.size() - 2), .kernel_initializer = initializers::he_normal()}));
  }
  steps.emplace_back(head_layer(options, component_head(options, features, y), training_scaling(y, split)));
  return Sequential(steps, {.seed = options.seed});
}

std::vector<std::string> find_warnings(const EstimatorOptions& options, const Model& model, const Rows& x,
                                       const Rows& y) {
  constexpr std::size_t rows_seen = 4096;
  const std::size_t rows = std::min(x.rows(), rows_seen);
  const Distribution prediction = model.predict(x.slice(0, rows));
  std::vector<std::string> warnings;
  for (int k = 0; k < y.width(); ++k) {
    const double scale = least_scale(prediction.marginal(k));
    const double tied = tied_share(y.slice(0, rows), k);
    // Training may stop while a component is still shrinking onto tied values.
    const bool is_shrinking = tied > 0.05 && scale < (tied == 1 ? INFINITY : 30);
    if (scale >= 2 && !is_shrinking) continue;
    warnings.push_back(
        fmt::format("a component of \"{}\" {} the scale floor of {} standard deviations, and {:.0f}% of the values are "
                    "one number; with ties, the log-likelihood reflects the floor and not the fit",
                    printable(options.targets[k]), scale < 2 ? "reached" : "was shrinking towards",
                    estimator_scale_floor, 100 * tied));
  }
  return warnings;
}

}  // namespace mixden::detail
