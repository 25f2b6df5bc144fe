#include "estimator/resuming.hpp"

#include <algorithm>

#include "core/fail.hpp"
#include "estimator/options.hpp"
#include "estimator/saved_fields.hpp"
#include "layers/model.hpp"
#include "training/optimizer_state.hpp"

namespace mixden::detail {

Choices saved_choices(const Schema& schema, const Model& saved, const std::filesystem::path& path) {
  const EstimatorOptions& options = schema.options();
  const std::optional<EstimatorOptions> before = attached_options(saved);
  const std::optional<Choices> choices = attached_choices(saved);
  const auto expect = [&](bool same, std::string_view what) {
    if (!same) fail<FileError>("cannot resume from {}: it was saved with {}", path.string(), what);
  };
  expect(before && choices && optimizer_of(saved), "no estimator's run in it");
  expect(before->targets == options.targets && before->features == options.features, "other data: the columns differ");
  // The digest of the rows sees only the codes.
  const Encoder& now = schema.encoder();
  const Encoder then = Schema::of(saved).encoder();
  const auto same_labels = [](const ColumnCode& a, const ColumnCode& b) { return a.labels == b.labels; };
  expect(std::ranges::equal(now.features, then.features, same_labels) &&
             std::ranges::equal(now.targets, then.targets, same_labels),
         "other data: the categories or classes differ");
  // An option that is left to the estimator keeps the value that the saved run chose.
  expect((before->family == options.family || options.family.empty()) && before->trials == options.trials &&
             (before->components == options.components || options.components == enough_components) &&
             before->bounds == options.bounds && before->exposure == options.exposure &&
             before->joint == options.joint && before->hidden == options.hidden &&
             (before->ensemble == options.ensemble || options.ensemble == 0) && !before->trunk == !options.trunk &&
             !before->head == !options.head,
         "another model: the family, bounds, components, hidden layers, trunk, head or ensemble differ");
  expect(before->learning_rate == options.learning_rate, "another learning rate");
  expect(before->epochs == options.epochs, "another number of epochs, which the learning rate's schedule follows");
  expect(before->batch_size == options.batch_size && before->seed == options.seed &&
             before->validation_split == options.validation_split &&
             before->validate_on_tail == options.validate_on_tail && before->group == options.group &&
             before->time == options.time,
         "other options: the batch size, the seed or the rows to validate on differ");
  return *choices;
}

FitOptions saved_plan(const Model& saved) {
  FitOptions plan{.optimizer = optimizer_of(saved), .resume = true};
  const auto* text = saved.body().training.find<std::string>("position/options");
  if (!text) return plan;
  const Json json = parse_json(*text, "the options of the saved run");
  const FieldReader read(json, "the options of the saved run");
  read("batch_size", plan.batch_size);
  read("seed", plan.seed);
  read("validation_split", plan.validation_split);
  read("validate_on_tail", plan.validate_on_tail);
  read("weight_averaging", plan.weight_averaging);
  return plan;
}

// An estimator's learning rate schedule spans its whole run, so the schedule's steps give the epochs.
int saved_epochs(const Model& saved, std::size_t rows) {
  const FitOptions plan = saved_plan(saved);
  const Schedule& rate = plan.optimizer.value().state().rule.rate;
  const double batches =
      std::ceil(std::ceil((1 - plan.validation_split) * static_cast<double>(rows)) / plan.batch_size);
  return static_cast<int>(
      std::max(1.0, std::round(static_cast<double>(rate.warm_up_steps + rate.decay_steps) / batches)));
}

}  // namespace mixden::detail
