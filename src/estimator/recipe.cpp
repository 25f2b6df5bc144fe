#include "estimator/recipe.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

#include "estimator/families.hpp"
#include "mixden/callbacks.hpp"

namespace mixden::detail {
namespace {

constexpr std::size_t fewest_to_split = 20;
/// From here on, the last fit hardly misses the rows that it holds out.
constexpr std::size_t many = 20'000;
/// Beyond this a network of the default size hardly overfits, and trial fits would take minutes.
constexpr std::size_t most_to_tune = 100'000;

int default_epochs(std::size_t rows, int batch_size) {
  const auto count = static_cast<double>(rows);
  // Nothing can tell when a handful of rows is overfitted, so they get a short run.
  const double steps = rows < fewest_to_tune ? 100 : 3000 * std::pow(count / 1000, 0.4);
  return static_cast<int>(std::max(3.0, std::round(steps / std::ceil(count / batch_size))));
}

/// The members' gradients are clipped together.
Clipping clipping(const EstimatorOptions& options) { return {.norm = 5 * std::sqrt(options.ensemble)}; }

}  // namespace

EstimatorOptions sized_for(EstimatorOptions options, std::size_t rows) {
  if (options.hidden.empty()) options.hidden.assign(3, rows <= most_to_tune ? 64 : 128);
  if (options.batch_size == 0) {
    const auto wanted = static_cast<std::size_t>(1.5 * std::sqrt(static_cast<double>(rows)));
    options.batch_size = static_cast<int>(std::clamp<std::size_t>(std::bit_floor(wanted), 64, 512));
  }
  if (options.learning_rate == 0) options.learning_rate = 0.01 * 64 / std::max(64, std::ranges::max(options.hidden));
  if (!options.validation_split) {
    const bool needs_none = rows < fewest_to_split || (is_tuned(options, rows) && rows < many);
    options.validation_split = needs_none ? 0 : rows < many ? 0.1 : std::min(0.05, 50'000 / static_cast<double>(rows));
  }
  return options;
}

bool is_tuned(const EstimatorOptions& options, std::size_t rows) {
  return options.epochs == 0 && rows >= fewest_to_tune && rows <= most_to_tune;
}

Candidate first_candidate(const EstimatorOptions& options, const TargetFacts& facts, std::size_t rows) {
  const int components = components_for(options);
  return {.family = options.head                         ? std::string(own_family)
                    : options.family == automatic_family ? family_for_numbers(usual_family, facts)
                                                         : options.family,
          .components = components != 0 ? components : EstimatorOptions().components,
          .dropout = is_tuned(options, rows) ? 0.01 : 0,
          .decay = 0.5};
}

FitOptions plan_run(const EstimatorOptions& options, const Candidate& settings, std::size_t rows,
                    std::size_t training_rows) {
  const int epochs = options.epochs != 0 ? options.epochs : default_epochs(rows, options.batch_size);
  const auto steps = static_cast<std::int64_t>((training_rows + options.batch_size - 1) / options.batch_size) * epochs;
  const Schedule rate =
      schedules::warm_up(steps / 20, schedules::cosine(options.learning_rate, steps - steps / 20, 0.01));
  // The mean rate is half the peak. A run of a few steps is not decayed any harder for it.
  const double decay = settings.decay / (options.learning_rate / 2 * std::max(1000.0, static_cast<double>(steps)));
  return {.epochs = epochs,
          .batch_size = options.batch_size,
          .optimizer = AdamW({.learning_rate = rate, .beta_2 = 0.99, .clip = clipping(options)}, decay),
          .seed = options.seed};
}

double held_out_share(const EstimatorOptions& options, std::size_t rows, bool has_validation_table) {
  return rows < 2 || has_validation_table ? 0 : *sized_for(options, rows).validation_split;
}

FitOptions plan_training(const EstimatorOptions& options, const Candidate& settings, std::size_t rows,
                         bool has_validation_table) {
  const double split = held_out_share(options, rows, has_validation_table);
  const auto training_rows = static_cast<std::size_t>(std::ceil((1 - split) * static_cast<double>(rows)));
  FitOptions plan = plan_run(options, settings, rows, training_rows);
  plan.validation_split = split;
  plan.validate_on_tail = options.validate_on_tail;
  if (is_tuned(options, rows) || (split == 0 && !has_validation_table)) return plan;
  // No trial has shown that the end of the run is its best part.
  plan.weight_averaging = 0.99;
  plan.callbacks = {EarlyStopping({.patience = plan.epochs})};
  return plan;
}

Optimizer steady_optimizer(const EstimatorOptions& options) {
  return Adam({.learning_rate = options.learning_rate / 3, .beta_2 = 0.99, .clip = clipping(options)});
}

}  // namespace mixden::detail
