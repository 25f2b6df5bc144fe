#include "core/shapes.hpp"
#include "graph/operations/input.hpp"
#include "graph/recurrence.hpp"
#include "layers/model.hpp"

namespace mixden {

using namespace detail;

void detail::check_seal(const Rows& table, int width) {
  bool is_sealed = table.width() == width && width > 0;
  for (std::size_t row = 0; is_sealed && row < table.rows(); ++row) is_sealed = table(row, width - 1) == seal;
  if (is_sealed) return;
  fail<DataError>(
      "this model takes its columns by name, since bare numbers could be in the wrong order; use Estimator::predict, "
      "or make its input with Estimator::inputs or a RowEncoder");
}

void NamedFeeds::add(const std::vector<Tensor>& inputs, const Feeds& tables, std::string_view role,
                     Feed::Accept accept) {
  if (tables.tables().size() != inputs.size()) {
    fail<ShapeError>("{} table(s) were given for {} {}(s)", tables.tables().size(), inputs.size(), role);
  }
  for (std::size_t k = 0; k < inputs.size(); ++k) {
    const std::string& own = input_options(inputs[k].node()).name;
    const std::string& name =
        *names_.emplace_back(std::make_unique<std::string>(!own.empty()         ? fmt::format("{} \"{}\"", role, own)
                                                           : inputs.size() == 1 ? fmt::format("the {}", role)
                                                                                : fmt::format("{} {}", role, k)));
    const Rows& table = tables.tables()[k];
    if (input_options(inputs[k].node()).is_sealed) check_seal(table, inputs[k].size());
    if (input_options(inputs[k].node()).is_sequence) {
      if (steps_ == 0) steps_ = table.width() / inputs[k].size();
      if (steps_ < 1 || table.width() != std::int64_t{steps_} * inputs[k].size()) {
        fail<ShapeError>("{} has {} column(s), but needs {} for each of {} step(s)", name, table.width(),
                         inputs[k].size(), std::max(steps_, 1));
      }
    } else if (table.width() != inputs[k].size()) {
      const bool is_flat = table.width() == 1 && table.rows() % inputs[k].size() == 0;
      fail<ShapeError>(
          "{} has {} column(s), but its shape {} needs {}{}", name, table.width(), to_string(inputs[k].shape()),
          inputs[k].size(),
          is_flat ? fmt::format("; a vector is one column, and Rows(values, {}) cuts it into rows", inputs[k].size())
                  : "");
    }
    if (!feeds_.empty() && table.rows() != rows())
      fail<ShapeError>("{} has {} rows, but {} has {}", name, table.rows(), feeds_[0].name, rows());
    feeds_.push_back({table, name, accept});
  }
}

namespace {

Tensor target_like(const std::vector<Tensor>& inputs, const Shape& shape, DType dtype, const std::string& name) {
  return make_node<ops::Input>({}, dtype, shape, InputOptions{name, has_sequences(inputs)});
}

template <class Compile>
std::shared_ptr<const Program> compiled(ModelImpl::Programs& programs, std::shared_ptr<const Program>& slot,
                                        Compile compile) {
  const std::lock_guard lock(programs.mutex);
  if (!slot) slot = compile(programs.execution);
  return slot;
}

std::vector<Tensor> target_inputs(const std::vector<Tensor>& inputs, const Outputs& outputs) {
  std::vector<Tensor> targets;
  for (const auto& [name, value] : outputs.items()) {
    if (!value.is_distribution()) continue;
    const Distribution distribution = value.distribution();
    targets.push_back(target_like(inputs, join(distribution.batch_shape(), distribution.event_shape()),
                                  distribution.dtype(), outputs.items().size() > 1 ? name : ""));
  }
  if (targets.empty())
    fail<ArgumentError>("log_prob needs an output that is a distribution, but the model gives {}", describe(outputs));
  return targets;
}

}  // namespace

Tensor detail::target_for(const std::vector<Tensor>& inputs, const Feeds& x, const Rows& table,
                          const std::string& name) {
  NamedFeeds feeds;
  if (has_sequences(inputs)) feeds.add(inputs, x, "input");
  const int steps = std::max(feeds.steps(), 1);
  if (table.width() % steps != 0)
    fail<ShapeError>("the target has {} column(s), which cannot be the input's {} steps", table.width(), steps);
  return target_like(inputs, {table.width() / steps}, table.dtype(), name);
}

Outputs Model::run(const Feeds& x, std::uint64_t seed) const {
  NamedFeeds feeds;
  feeds.add(inputs(), x, "input");
  const auto program = compiled(body().programs, body().programs.outputs, [&](Execution execution) {
    return std::make_shared<Program>(inputs(), tensors_of(outputs()), execution);
  });
  const std::vector<Tensor> results = (*program)({.feeds = feeds.feeds(), .rows = feeds.rows(), .noise_key = seed});
  for (const Tensor& result : results) check_no_nan(result, "the model's output");
  return with_tensors(outputs(), results);
}

Tensor Model::log_prob(const Feeds& x, const Feeds& y) const {
  std::vector<Tensor>& targets = body().programs.targets;
  const auto program = compiled(body().programs, body().programs.log_prob, [&](Execution execution) {
    if (targets.empty()) targets = target_inputs(inputs(), outputs());
    std::vector<Tensor> terms;
    for (const auto& [name, value] : outputs().items()) {
      if (value.is_distribution()) terms.push_back(sum_all(value.distribution().log_prob(targets[terms.size()])));
    }
    std::vector<Tensor> leaves = inputs();
    leaves.insert(leaves.end(), targets.begin(), targets.end());
    return std::make_shared<Program>(leaves, std::vector<Tensor>(1, sum_all(stack(terms))), execution);
  });
  NamedFeeds feeds;
  feeds.add(inputs(), x, "input");
  feeds.add(targets, y, "target", Feed::Accept::numbers);
  Tensor result = (*program)({.feeds = feeds.feeds(), .rows = feeds.rows()})[0];
  check_no_nan(result, "log_prob");
  return result;
}

void Model::set_execution(Execution execution) {
  require(execution.threads >= 0, "threads", execution.threads, "positive, or 0 for all cores");
  ModelImpl::Programs& programs = body().programs;
  const std::lock_guard lock(programs.mutex);
  programs.execution = execution;
  programs.outputs = programs.log_prob = nullptr;
}

}  // namespace mixden
