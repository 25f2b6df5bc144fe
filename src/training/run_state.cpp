#include "training/run_state.hpp"

#include "graph/node.hpp"
#include "kernels/reductions.hpp"
#include "state/fill.hpp"
#include "training/optimizer_state.hpp"

namespace mixden {
namespace detail {
namespace {

Entries kept_below(const Model& model, const std::string& path) {
  Entries entries;
  for (const auto& [full, entry] : below(model.body().training.entries(), path))
    entries.emplace(relative_path(full, path), entry);
  return entries;
}

/// The optimizer that the model has kept, if any. Its slots are shared with the model's entries.
std::optional<Optimizer> kept_optimizer(const Model& model) {
  const auto* config = model.body().training.find<std::string>("optimizer/config");
  if (!config) return std::nullopt;
  Optimizer optimizer = read_config(*config);
  fill(optimizer, kept_below(model, "optimizer"), Settings::kept, "the model's optimizer is damaged");
  return optimizer;
}

Optimizer choose_optimizer(const Model& model, const FitOptions& options) {
  if (options.optimizer) return *options.optimizer;
  std::optional<Optimizer> kept = kept_optimizer(model);
  return kept ? std::move(*kept) : Adam();
}

}  // namespace

RunState::RunState(const Model& model, const Problem& problem, const FitOptions& options)
    : optimizer(choose_optimizer(model, options)),
      history(history_of(model)),
      callbacks(options.callbacks),
      model_(model) {
  for (const AnyCallback& callback : callbacks) {
    if (!callback) fail<ArgumentError>("a callback is a null pointer");
  }
  name_claims(optimizer.state(), model);
  if (options.weight_averaging != 0) average.emplace(model, options.weight_averaging);
  const Entries kept = kept_below(model, "position");
  if (!kept.empty()) fill(position, kept, Settings::kept, "the model's training position is damaged");
  if (options.resume && !kept.empty()) {
    resume(problem);
  } else {
    // An epoch that was cut short goes on if it can.
    if (kept.empty() || difference(position.identity, problem.identity())) {
      position.batch = 0;
      position.sums.assign(problem.series().size(), 0);
    }
    position.first_epoch = position.epoch;
    position.event = Position::no_event;
    position.told = 0;
    position.finished = false;
  }
  position.identity = problem.identity();
  constexpr std::int64_t most = std::int64_t{1} << 60U;
  const auto within = [](std::int64_t value, std::int64_t limit) { return value >= 0 && value <= limit; };
  const bool is_known_event = position.event == Position::no_event || position.event == Position::step_end ||
                              position.event == Position::epoch_end;
  if (!is_known_event || position.epoch != static_cast<std::int64_t>(history.epochs()) ||
      !within(position.first_epoch, position.epoch) || !within(position.step, most) ||
      !within(optimizer.steps(), most) || !within(position.batch, problem.batches()) || !within(position.told, most) ||
      position.sums.size() != problem.series().size()) {
    fail<FileError>("the model's training position is damaged");
  }
  position.last_epoch = position.first_epoch + options.epochs;
}

void RunState::resume(const Problem& problem) {
  if (const auto reason = difference(position.identity, problem.identity()))
    fail<ArgumentError>("cannot resume: the run was saved with {}", *reason);
  if (const auto kept = kept_optimizer(model_); kept && kinds_of(*kept) != kinds_of(optimizer)) {
    fail<ArgumentError>("cannot resume: the run was saved with another optimizer ({}; now {})", kinds_of(*kept),
                        kinds_of(optimizer));
  }
  Archive archive;
  for (const auto& [path, entry] : model_.body().training.entries()) {
    if (!is_within(path, "history")) archive.entries.emplace(join_path("training", path), entry);
  }
  const RestoreReport report = fill(walk_after_model(Stores::closed).tree(), {"training"}, archive);
  if (!report.is_complete())
    fail<ArgumentError>("cannot resume: the run was saved with other callbacks or optimizers:{}", differences(report));
  is_resumed = true;
}

void RunState::track(Tracker& tracker) {
  tracker("position", position);
  tracker("optimizer", optimizer);
  tracker("average", average);
  tracker("callbacks", callbacks);
}

Walker RunState::walk_after_model(Stores stores) {
  Walker walker;
  walker.walk({{"model", &model_}}, Stores::closed);
  walker.walk({{"training", this}}, stores);
  return walker;
}

Entries RunState::snapshot() {
  Entries entries = entries_below(walk_after_model(Stores::entered).tree(), "training");
  for (const auto& [name, values] : history.series) entries.emplace(join_path("history", spell(name)), Entry{values});
  return entries;
}

bool has_unfinished_run(const Model& model) {
  const Entries kept = kept_below(model, "position");
  if (kept.empty()) return false;
  Position position;
  fill(position, kept, Settings::kept, "the model's training position is damaged");
  if (position.finished) return false;
  if (position.last_epoch > 0) return position.epoch < position.last_epoch;
  // In a file of release 1.0.0, an estimator's schedule spans its run, or through rounding one step more an epoch.
  const std::optional<Optimizer> optimizer = kept_optimizer(model);
  const Schedule rate = optimizer ? optimizer->state().rule.rate : Schedule();
  const std::int64_t steps_left = rate.decay_steps - position.step + rate.warm_up_steps;
  return position.batch > 0 ||
         (rate.decay == Schedule::Decay::cosine && steps_left > 0 && steps_left != position.epoch);
}

}  // namespace detail

void check_weights(const Model& model) {
  for (const auto& [path, parameter] : model.parameters()) {
    const detail::Buffer& values = parameter.variable().values;
    if (parameter.is_trainable() && !detail::reductions(values.dtype()).all_finite(values.data(), values.size())) {
      detail::fail<NumericError>("\"{}\" is no longer finite; try a lower learning rate", path);
    }
  }
}

History history_of(const Model& model) {
  History history;
  for (const auto& [name, entry] : detail::kept_below(model, "history")) {
    const auto* values = std::get_if<std::vector<double>>(entry.datum());
    if (!values || (!history.series.empty() && values->size() != history.epochs()))
      detail::fail<FileError>("the model's history of \"{}\" is damaged", name);
    history.series.emplace(detail::unspell(name), *values);
  }
  return history;
}

std::optional<Optimizer> optimizer_of(const Model& model) {
  const std::optional<Optimizer> shared = detail::kept_optimizer(model);
  return shared ? std::optional<Optimizer>(Optimizer(*shared)) : std::nullopt;
}

}  // namespace mixden
