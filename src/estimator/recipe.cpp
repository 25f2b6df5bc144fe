#include "estimator/recipe.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

#include "estimator/families.hpp"
#include "estimator/joints.hpp"
#include "estimator/network.hpp"
#include "mixden/operations.hpp"

namespace mixden::detail {
namespace {

constexpr std::size_t fewest_to_split = 20;
/// Beyond this many rows, one run that keeps its best epoch does as well as tuning, and trial fits would take minutes.
constexpr std::size_t most_to_tune = 100'000;

/// The shape of several targets together takes longer to learn.
double effort(const EstimatorOptions& options) { return options.targets.size() > 1 ? 2 : 1; }

/// An ensemble's gradients are clipped together, so the limit grows with the root of the number of members.
Clipping clipping(const EstimatorOptions& options) { return {.norm = 5 * std::sqrt(options.ensemble)}; }

}  // namespace

EstimatorOptions sized_for(EstimatorOptions options, std::size_t rows) {
  if (options.hidden.empty()) options.hidden.assign(3, rows <= most_to_tune ? 64 : 128);
  if (options.batch_size == 0) {
    const auto wanted = static_cast<std::size_t>(1.5 * std::sqrt(static_cast<double>(rows)));
    options.batch_size = static_cast<int>(std::clamp<std::size_t>(std::bit_floor(wanted), 64, 512));
  }
  if (options.learning_rate == 0) options.learning_rate = 0.01 * 64 / std::max(64, std::ranges::max(options.hidden));
  return options;
}

bool is_tuned(const EstimatorOptions& options, std::size_t rows) {
  return options.epochs == 0 && rows >= fewest_to_tune && rows <= most_to_tune;
}

double held_out_share(const EstimatorOptions& options, std::size_t rows) {
  if (options.validation_split) return *options.validation_split;
  if (rows < fewest_to_split || is_tuned(options, rows)) return 0;
  return rows < 20'000 ? 0.1 : std::min(0.05, 50'000 / static_cast<double>(rows));
}

int full_epochs(const EstimatorOptions& options, std::size_t rows) {
  if (options.epochs != 0) return options.epochs;
  const auto count = static_cast<double>(rows);
  // Nothing can tell when a handful of rows is overfitted, so they get a short run.
  const double steps = rows < fewest_to_tune ? 10 : 3000 * effort(options) * std::pow(count / 1000, 0.4);
  return static_cast<int>(std::max(3.0, std::round(steps / std::ceil(count / options.batch_size))));
}

Candidate first_candidate(const EstimatorOptions& options, const TargetFacts& facts, std::size_t rows) {
  const std::string family = families_for(options, facts)[0];
  const int components = components_for(options, family);
  return {.family = family,
          .components = components > 0 ? components : usual_components,
          .dropout = rows <= most_to_tune ? 0.01 : 0,
          .decay = 0.5,
          .epochs = full_epochs(options, rows),
          .joint = joints_for(options, family, facts)[0]};
}

Optimizer annealed_adamw(const Annealing& run) {
  const std::int64_t rise = run.steps / 20;
  const Schedule rate = schedules::warm_up(rise, schedules::cosine(run.peak_rate, run.steps - rise, 0.01));
  // The mean rate is half the peak.
  const double summed_rates = run.peak_rate / 2 * static_cast<double>(std::max(run.fewest_steps, run.steps));
  return AdamW({.learning_rate = rate, .beta_2 = 0.99, .clip = run.clip}, run.decay / summed_rates);
}

FitOptions plan_run(const Blueprint& blueprint, std::size_t rows, const Loss& likelihood) {
  const EstimatorOptions& options = blueprint.options;
  const Candidate& settings = blueprint.settings;
  const auto steps = static_cast<std::int64_t>((rows + options.batch_size - 1) / options.batch_size) * settings.epochs;
  return {.epochs = settings.epochs,
          .batch_size = options.batch_size,
          .loss = tamed(likelihood, blueprint.study.facts),
          .optimizer = annealed_adamw({.peak_rate = options.learning_rate,
                                       .steps = steps,
                                       .decay = settings.decay,
                                       .fewest_steps = 1000,
                                       .clip = clipping(options)}),
          .seed = options.seed};
}

Loss tamed(const Loss& likelihood, const TargetFacts& facts) {
  Loss::Term term = likelihood.terms()[0];
  std::vector<double> least;
  std::vector<double> most;
  for (const TargetFacts::Target& target : facts.targets) {
    const bool is_wild = target.profile.wild && target.classes == 0;
    least.push_back(is_wild ? target.profile.least : -INFINITY);
    most.push_back(is_wild ? target.profile.most : INFINITY);
  }
  if (std::ranges::all_of(most, [](double end) { return std::isinf(end); })) return likelihood;
  term.function = [=, function = term.function](const Outputs& outputs, const Tensor& y) {
    const Shape shape{static_cast<int>(least.size())};
    // A censored target has two bounds, which may be infinite.
    const Tensor values = reshape(y, {-1, shape[0]});
    const Tensor within = minimum(maximum(values, Tensor::shared(shape, least)), Tensor::shared(shape, most));
    return function(outputs, flatten(where(abs(values) < INFINITY, within, values)));
  };
  return Loss({term});
}

Optimizer steady_optimizer(const EstimatorOptions& options) {
  return Adam({.learning_rate = options.learning_rate / 3, .beta_2 = 0.99, .clip = clipping(options)});
}

double work_allowed(const EstimatorOptions& options, std::size_t rows) {
  return std::pow(effort(options), 2) * std::clamp(6 * std::pow(static_cast<double>(rows) / 1000, 0.7), 4.0, 80.0);
}

// Each feature costs 400 multiplications for its scaling, hiding and curves. The 32 further rows stand for the fixed
// cost of a step.
double work_of(const Blueprint& blueprint, std::size_t rows) {
  const double per_row = network_products(blueprint) + 400.0 * static_cast<double>(blueprint.encoder.features.size());
  return blueprint.settings.epochs * static_cast<double>(rows + 32) * per_row / 6.5e9;
}

}  // namespace mixden::detail
