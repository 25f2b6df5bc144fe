#include <algorithm>
#include <array>
#include <cmath>

#include "core/fail.hpp"
#include "core/text.hpp"
#include "graph/node.hpp"
#include "kernels/reductions.hpp"
#include "training/optimizer_state.hpp"

namespace mixden {

using namespace detail;

namespace {

using Items = GradientProgram::Items;

// Files hold these names, so they must never change.
constexpr std::array methods{
    Method{"sgd", &Updates::sgd, "momentum"}, Method{"nesterov", &Updates::nesterov, "momentum"},
    Method{"rmsprop", &Updates::rmsprop, "momentum", "rho"}, Method{"adam", &Updates::adam, "beta_1", "beta_2", true}};

void* slot(Store& slots, const GradientProgram::Item& item, std::string_view name) {
  const std::string path = join_path(item.path, name);
  const Parameter& owner = item.parameter;
  if (!slots.find<Parameter>(path)) {
    slots.put(path, {Parameter(std::make_shared<Variable>(Variable{
                        .shape = owner.shape(), .values = Buffer(owner.dtype(), owner.size()), .is_buffer = true}))});
  }
  const Parameter& found = *slots.find<Parameter>(path);
  if (found.shape() != owner.shape() || found.dtype() != owner.dtype()) {
    fail<ShapeError>("the optimizer's state for \"{}\" is {}, but the parameter is {}; it belongs to another model",
                     item.path, describe(Entry{found}), describe(Entry{owner}));
  }
  return found.variable().values.data();
}

/// Does all that can fail, so that a step is taken whole or not at all.
void prepare(OptimizerState& state, const Module& module, const Items& items) {
  Binding& binding = state.binding;
  if (state.rule.kind == "multi") {
    if (binding.items != items) {
      name_claims(state, module);
      binding.shares = items_by_part(state.parts, module, items);
    }
    for (std::size_t k = 0; k < state.parts.size(); ++k)
      prepare(state.parts[k].optimizer.state(), module, binding.shares[k]);
  } else if (binding.items != items || binding.slots_version != state.slots.version()) {
    binding.items = nullptr;
    binding.updates.clear();
    const bool has_second = method_named(state.rule.kind).second_decay != nullptr;
    for (const GradientProgram::Item& item : *items) {
      binding.updates.push_back({.weights = item.parameter.variable().values.data(),
                                 .gradient = item.gradient,
                                 .first = slot(state.slots, item, "m"),
                                 .second = has_second ? slot(state.slots, item, "v") : nullptr,
                                 .count = static_cast<std::size_t>(item.parameter.size())});
    }
    binding.rows.resize(items->size());
    binding.slots_version = state.slots.version();
  }
  binding.items = items;
}

double clipping_scale(const Items& items, double limit) {
  if (limit == 0) return 1;
  double squares = 0;
  for (const GradientProgram::Item& item : *items) {
    const DType dtype = item.parameter.dtype();
    const double quick = item.squares ? *item.squares : reductions(dtype).total_of_squares(item.values(), item.size());
    if (std::isfinite(quick)) {
      squares += quick;
      continue;
    }
    // The squares overflow float32, which is when clipping is needed most.
    for (std::size_t i = 0; i < item.size(); ++i) squares += std::pow(read(dtype, item.values(), i), 2);
  }
  return limit / std::max(std::sqrt(squares), limit);
}

Update part_of(Update update, std::pair<std::size_t, std::size_t> part, DType dtype) {
  const auto [first, count] = part;
  const std::size_t skip = first * bytes_of(dtype);
  for (void** array : {&update.weights, &update.first, &update.second}) {
    if (*array) *array = static_cast<std::byte*>(*array) + skip;
  }
  update.gradient = static_cast<const std::byte*>(update.gradient) + skip;
  update.count = count;
  return update;
}

/// Moves only the rows that have a gradient. The others keep their weights and their slots.
void update_rows(Update update, const SparseRows& sparse, void (*kernel)(const Update&), std::array<Buffer, 3>& room) {
  const std::array arrays{&update.weights, &update.first, &update.second};
  const std::array tables{update.weights, update.first, update.second};
  for (std::size_t k = 0; k < tables.size() && tables[k]; ++k) {
    sparse.gather(tables[k], room[k]);
    *arrays[k] = room[k].data();
  }
  update.gradient = sparse.values();
  update.count = sparse.size();
  kernel(update);
  for (std::size_t k = 0; k < tables.size() && tables[k]; ++k) sparse.scatter(room[k], tables[k]);
}

void take_step(OptimizerState& state, const GradientProgram& program) {
  const UpdateRule& rule = state.rule;
  const double rate = rule.rate(state.steps++) * state.rate_factor;
  for (MultiOptimizer::Part& part : state.parts) take_step(part.optimizer.state(), program);
  if (!state.parts.empty()) return;

  const Method& method = method_named(rule.kind);
  const auto t = static_cast<double>(state.steps);
  const double correction =
      method.corrects_bias ? std::sqrt(1 - std::pow(rule.second_decay, t)) / (1 - std::pow(rule.first_decay, t)) : 1;
  const double scale = clipping_scale(state.binding.items, rule.clip.norm);
  Binding& binding = state.binding;
  for (const GradientProgram::Item& item : *binding.items) item.parameter.variable().is_fresh = false;
  program.for_parts(*binding.items, [&](std::size_t k, Threads::Part part) {
    const GradientProgram::Item& item = (*binding.items)[k];
    const DType dtype = item.parameter.dtype();
    Update update = binding.updates[k];
    update.gradient_scale = scale;
    update.gradient_limit = rule.clip.value > 0 ? rule.clip.value : INFINITY;
    update.shrink = 1 - rate * rule.weight_decay;
    update.rate = rate * correction;
    update.first_decay = rule.first_decay;
    update.second_decay = rule.second_decay;
    update.epsilon = rule.epsilon;
    if (!item.sparse) return (updates(dtype).*method.kernel)(part_of(update, part.of(update.count, k), dtype));
    if (part.index == k % part.count) update_rows(update, *item.sparse, updates(dtype).*method.kernel, binding.rows[k]);
  });
}

}  // namespace

const Method& detail::method_named(std::string_view name) {
  const auto* found = std::ranges::find(methods, name, &Method::name);
  if (found == methods.end()) fail<DataError>("\"{}\" is not a known optimizer", printable(name));
  return *found;
}

Optimizer::Optimizer(OptimizerState state) : state_(std::make_unique<OptimizerState>(std::move(state))) {
  check(state_->rule);
  state_->config = write_config(*state_);
}
Optimizer::Optimizer(const Optimizer& other) : Module(other), state_(std::make_unique<OptimizerState>(*other.state_)) {}
Optimizer::Optimizer(Optimizer&& other) noexcept = default;
Optimizer& Optimizer::operator=(Optimizer&& other) noexcept = default;
Optimizer::~Optimizer() = default;

Optimizer& Optimizer::operator=(const Optimizer& other) {
  if (this != &other) *this = Optimizer(other);
  return *this;
}

void Optimizer::step(const Gradients& gradients) {
  prepare(*state_, gradients.program().module(), gradients.program().items());
  take_step(*state_, gradients.program());
}

std::int64_t Optimizer::steps() const { return state_->steps; }

double Optimizer::learning_rate() const {
  return state_->parts.empty() ? state_->rule.rate(state_->steps) * state_->rate_factor
                               : state_->parts[0].optimizer.learning_rate();
}

void Optimizer::scale_learning_rate(double factor, double least) {
  require(factor > 0 && std::isfinite(factor), "the rate's factor", factor, "positive and finite");
  for (MultiOptimizer::Part& part : state_->parts) part.optimizer.scale_learning_rate(factor, least);
  if (state_->parts.empty())
    state_->rate_factor *= least > 0 ? std::max(factor, std::min(1.0, least / learning_rate())) : factor;
}

const Optimizer& Optimizer::part(const std::string& name) const {
  std::vector<std::string> names;
  for (const MultiOptimizer::Part& each : state_->parts) {
    if (each.name == name) return each.optimizer;
    names.push_back(each.name);
  }
  fail<ArgumentError>("the optimizer has no part \"{}\"; its parts are {}", name, list_names(names));
}

void Optimizer::track(Tracker& tracker) {
  tracker.label("optimizer");
  track_decisive(tracker, "config", state_->config, [this](const Datum& saved) {
    const std::string theirs = kinds_of(read_config(std::get<std::string>(saved)));
    return theirs == kinds_of(*this) ? "" : fmt::format("{} in the file, {} in the program", theirs, kinds_of(*this));
  });
  tracker("steps", state_->steps);
  for (MultiOptimizer::Part& each : state_->parts) tracker(std::pair("parts", each.name), each.optimizer);
  if (!state_->parts.empty()) return;
  tracker("rate_factor", state_->rate_factor);
  tracker("slots", state_->slots);
}

SGD::SGD(const SGDOptions& options)
    : Optimizer(OptimizerState{{.kind = options.nesterov ? "nesterov" : "sgd",
                                .rate = options.learning_rate,
                                .first_decay = options.momentum,
                                .clip = options.clip}}) {}

RMSprop::RMSprop(const RMSpropOptions& options)
    : Optimizer(OptimizerState{
          {"rmsprop", options.learning_rate, options.momentum, options.rho, options.epsilon, 0, options.clip}}) {}

Adam::Adam(const AdamOptions& options) : Optimizer(AdamW(options, 0)) {}

AdamW::AdamW(const AdamOptions& options, double weight_decay)
    : Optimizer(OptimizerState{{"adam", options.learning_rate, options.beta_1, options.beta_2, options.epsilon,
                                weight_decay, options.clip}}) {}

}  // namespace mixden
