#include "training/gradient_program.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/digest.hpp"
#include "core/fail.hpp"
#include "core/hash.hpp"
#include "graph/gradient.hpp"
#include "graph/graph_json.hpp"
#include "graph/operations/charge.hpp"
#include "graph/operations/random.hpp"
#include "graph/simplify.hpp"
#include "kernels/reductions.hpp"
#include "mixden/operations.hpp"
#include "runtime/steps.hpp"
#include "training/gradient_sum.hpp"

namespace mixden::detail {
namespace {

std::string spelt(double value) { return std::isnan(value) ? "NaN" : fmt::format("{}", value); }

}  // namespace

GradientProgram::GradientProgram(const Module& module, std::vector<Tensor> inputs, std::vector<Tensor> terms,
                                 Execution execution, const std::vector<std::vector<Tensor>>& members)
    : module_(module), inputs_(std::move(inputs)), terms_(std::move(terms)), execution_(execution) {
  for (Tensor& term : terms_) term = with_rows(sum_all(term));
  for (const Tensor& cost : charges_of({terms_[0]}))
    terms_[0] = terms_[0] + cast(when_training(cost, 0.0), terms_[0].dtype());
  const Tree tree = walk(module);
  PathMap<Parameter> used;
  // Each variable gets one node, so that it gets one gradient.
  terms_ = rewrite(terms_, [&](const Tensor& old, const std::vector<Tensor>&) -> Tensor {
    has_noise_ |= old.node().as<ops::Random>() != nullptr;
    const Variable* variable = old.node().variable.get();
    if (!variable) return {};
    if (const auto path = tree.paths.find(variable); path != tree.paths.end())
      return used[path->second] = tree.parameters.at(path->second);
    if (variable->is_buffer || variable->frozen) return old;
    fail<ArgumentError>("the loss uses a trainable parameter of shape {} that the model does not track",
                        to_string(old.shape()));
  });
  initialize_pending(tree, 0);
  for (const auto& [path, parameter] : used) {
    used_.push_back({path, parameter});
    const auto [l1, l2] = parameter.variable().penalty;
    if (l1 > 0) penalty_ = penalty_ + l1 * sum_all(abs(parameter));
    if (l2 > 0) penalty_ = penalty_ + l2 * sum_all(square(parameter));
  }
  share_ = Parameter::buffer(1.0, terms_[0].dtype());
  sums_.resize(terms_.size());
  if (members.empty()) {
    compile();
    return;
  }
  penalty_ = penalty_ / static_cast<double>(members.size());
  member_threads_ = std::make_shared<Threads>(execution.threads);
  execution.threads = std::max(1, member_threads_->count() / static_cast<int>(members.size()));
  for (const std::vector<Tensor>& own : members)
    members_.push_back(std::make_unique<GradientProgram>(module, inputs_, own, execution));
  gather_items();
}

void GradientProgram::gather_items() {
  std::vector<Item> items;
  member_items_.clear();
  for (const auto& member : members_) {
    for (const Item& item : *member->items()) items.emplace_back(item).member = member_items_.size();
    member_items_.push_back(member->items());
  }
  std::ranges::sort(items, {}, &Item::path);
  if (const auto twice = std::ranges::adjacent_find(items, {}, &Item::path); twice != items.end())
    fail<ArgumentError>("two members of the ensemble share the trainable parameter \"{}\"", twice->path);
  items_ = std::make_shared<const std::vector<Item>>(std::move(items));
}

void GradientProgram::run_members(const Batch& batch, std::size_t rows) {
  member_threads_->for_each(members_.size(), [&](std::size_t k, int) {
    Batch own = batch;
    own.noise_key = mix(batch.noise_key, k);
    members_[k]->run(own, rows);
  });
  loss_ = penalty_value_ = 0;
  std::ranges::fill(sums_, 0);
  for (std::size_t k = 0; k < members_.size(); ++k) {
    loss_ += members_[k]->loss() / static_cast<double>(members_.size());
    penalty_value_ += members_[k]->penalty() / static_cast<double>(members_.size());
    for (std::size_t term = 0; term < sums_.size(); ++term) sums_[term] += members_[k]->sum(term);
    if (members_[k]->items() != member_items_[k]) gather_items();
  }
  for (double& each : sums_) each /= static_cast<double>(members_.size());
}

void GradientProgram::compile() {
  std::vector<Tensor> outputs = simplify(terms_, {.training = true, .fusion = execution_.fusion});
  for (Tensor& output : outputs) output = sum_rows(output);
  outputs.push_back(penalty_);

  std::vector<Tensor> sources;
  for (Used& each : used_) {
    each.was_trainable = each.parameter.is_trainable();
    if (each.was_trainable) sources.push_back(each.parameter);
  }
  const std::vector<Tensor> slopes =
      gradients(outputs[0] * share_ + (ranks_ == 1 ? penalty_ : penalty_ / static_cast<double>(ranks_)), sources);
  std::vector<Item> items;
  auto slope = slopes.begin();
  for (const Used& each : used_) {
    if (!each.was_trainable || !(slope++)->defined()) continue;
    outputs.push_back(slope[-1]);
    items.push_back({each.path, each.parameter, nullptr});
  }
  trainer_ = Executor::create(inputs_, outputs, {.threads = execution_.threads, .flush_subnormals = true});
  squares_.resize(items.size());
  grain_squares_.resize(items.size());
  for (std::size_t k = 0; k < items.size(); ++k) {
    items[k].gradient = trainer_->shared_output(terms_.size() + 1 + k);
    items[k].sparse = trainer_->sparse_output(terms_.size() + 1 + k);
    items[k].squares = &squares_[k];
  }
  items_ = std::make_shared<const std::vector<Item>>(std::move(items));
}

void GradientProgram::distribute(Cluster& cluster) {
  cluster_ = &cluster;
  divide_penalty(cluster.size());
}

void GradientProgram::divide_penalty(int ranks) {
  ranks_ = ranks;
  for (const auto& member : members_) member->divide_penalty(ranks);
  members_.empty() ? compile() : gather_items();
}

const GradientProgram::Items& GradientProgram::items() const { return gradient_sum_ ? gradient_sum_->items() : items_; }

void GradientProgram::run(const Batch& batch, std::size_t rows) {
  members_.empty() ? run_alone(batch, rows) : run_members(batch, rows);
  if (!cluster_) return;
  if (!gradient_sum_ || gradient_sum_->own() != items_)
    gradient_sum_ = std::make_shared<GradientSum>(items_, sums_.size());
  gradient_sum_->add_up(*cluster_, sums_);
  loss_ = sums_[0] / static_cast<double>(rows) + penalty_value_;
}

void GradientProgram::run_alone(const Batch& batch, std::size_t rows) {
  if (std::ranges::any_of(used_, [](const Used& each) { return each.was_trainable != each.parameter.is_trainable(); }))
    compile();
  const double share = 1 / static_cast<double>(rows);
  share_.variable().values.set(0, share);
  trainer_->run(batch);
  penalty_value_ = read(penalty_.dtype(), trainer_->shared_output(terms_.size()), 0);
  for (std::size_t term = 0; term < sums_.size(); ++term)
    sums_[term] = read(terms_[term].dtype(), trainer_->shared_output(term), 0);
  loss_ = sum(0) * share + penalty_value_;
  if (!std::isfinite(loss_)) blame_loss(batch, true);
  sum_squares();
  for (const Item& item : *items_) {
    if (std::isfinite(*item.squares) || reductions(item.parameter.dtype()).all_finite(item.values(), item.size()))
      continue;
    fail<NumericError>("the gradient of \"{}\" is not finite, though the loss is {}", item.path, loss_);
  }
}

// One pass serves both clipping and the check that gradients are finite. It sums in grains of a fixed size, so the
// result does not depend on the number of threads.
void GradientProgram::sum_squares() {
  constexpr std::size_t grain = Threads::Part::grain;
  const std::vector<Item>& items = *items_;
  for (std::size_t k = 0; k < items.size(); ++k) grain_squares_[k].resize((items[k].size() + grain - 1) / grain);
  for_parts(items, [&](std::size_t k, Threads::Part part) {
    const DType dtype = items[k].parameter.dtype();
    const auto total_of_squares = reductions(dtype).total_of_squares;
    const auto [first, count] = part.of(items[k].size(), k);
    for (std::size_t at = first; at < first + count; at += grain) {
      grain_squares_[k][at / grain] = total_of_squares(
          static_cast<const std::byte*>(items[k].values()) + at * bytes_of(dtype), std::min(grain, first + count - at));
    }
  });
  for (std::size_t k = 0; k < items.size(); ++k)
    squares_[k] = std::accumulate(grain_squares_[k].begin(), grain_squares_[k].end(), 0.0);
}

void GradientProgram::measure(const Batch& batch, std::vector<double>& sums) {
  if (!measurer_) {
    std::vector<Tensor> outputs = simplify(terms_, {.fusion = execution_.fusion});
    for (Tensor& output : outputs) output = sum_rows(cast(output, float64));
    outputs.push_back(penalty_);
    measurer_ = Executor::create(inputs_, outputs, {.threads = execution_.threads, .flush_subnormals = true});
  }
  measurer_->run(batch);
  penalty_value_ = read(penalty_.dtype(), measurer_->shared_output(terms_.size()), 0);
  for (std::size_t k = 0; k < terms_.size(); ++k) sums[k] += read(float64, measurer_->shared_output(k), 0);
  if (!std::isfinite(sums[0])) blame_loss(batch, false);
}

void GradientProgram::blame_loss(const Batch& batch, bool training) const {
  for (const Used& each : used_) {
    const Buffer& values = each.parameter.variable().values;
    if (each.parameter.is_trainable() && !reductions(values.dtype()).all_finite(values.data(), values.size())) {
      fail<NumericError>("the loss is not finite, because \"{}\" is not; try a lower learning rate", each.path);
    }
  }
  const std::vector<Tensor> loss = simplify({terms_[0]}, {.training = training, .fusion = execution_.fusion});
  const std::vector<std::size_t> starts = Steps(inputs_, batch.feeds).starts(batch);
  Buffer losses(loss[0].dtype(), starts.back());
  void* const result = losses.data();
  Batch stored = batch;
  stored.results = {&result, 1};
  Executor::create(inputs_, loss, {.threads = 1, .flush_subnormals = true})->run(stored);
  for (std::size_t at = 0; at < losses.size(); ++at) {
    if (std::isfinite(losses[at])) continue;
    const std::size_t row = std::ranges::upper_bound(starts, at) - starts.begin() - 1;
    fail<NumericError>(
        "the loss of row {} is {}; its target may lie outside the distribution's support, or the learning rate be too "
        "high",
        batch.numbers ? batch.numbers[row]
        : batch.order ? batch.order[row]
                      : row,
        spelt(losses[at]));
  }
  fail<NumericError>("the loss overflows, with a penalty of {}; try a lower learning rate", spelt(penalty_value_));
}

std::uint64_t GradientProgram::fingerprint() const {
  std::unordered_map<const Variable*, std::string_view> paths;
  for (const Used& each : used_) paths.emplace(&each.parameter.variable(), each.path);
  GraphWriter writer([&](const Variable& variable) { return std::string(paths[&variable]); });
  writer.add(terms_);
  writer.add({penalty_});
  return digest(dump_json(writer.nodes()));
}

}  // namespace mixden::detail
