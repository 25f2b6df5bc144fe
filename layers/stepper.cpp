#include "mixden/stepper.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "graph/recurrence.hpp"
#include "graph/simplify.hpp"
#include "graph/traversal.hpp"
#include "layers/model.hpp"
#include "layers/one_row.hpp"

namespace mixden {

using namespace detail;

namespace {

int total_size(const std::vector<Tensor>& tensors) {
  int size = 0;
  for (const Tensor& tensor : tensors) size += tensor.size();
  return size;
}

}  // namespace

/// The network maps the inputs and the state to `values`, the per-row tensors that the output is made of. The head is
/// a model from those to the distribution.
struct [[gnu::visibility("hidden")]] Stepper::Impl {
  void compile_network(const std::vector<Tensor>& inputs, const std::vector<Tensor>& results) {
    const Recurrence step = split_carries(simplify(results, {}));
    std::vector<Tensor> from = inputs;
    std::vector<Tensor> leaves;
    for (const Tensor& input : inputs) {
      leaves.push_back(Input(input.shape(), input.dtype()));
      input_widths.push_back(input.size());
    }
    std::vector<Tensor> to = leaves;
    std::vector<Tensor> outputs(1, joined(step.outputs));
    if (!step.carries.empty()) {
      std::vector<Tensor> states;
      std::vector<Tensor> nexts;
      for (const Carry& carry : step.carries) {
        states.push_back(carry.state);
        nexts.push_back(carry.next);
      }
      next_state.resize(total_size(states));
      std::ranges::copy(states, std::back_inserter(from));
      std::ranges::copy(cut_like(leaves.emplace_back(Input(total_size(states), float64)), states),
                        std::back_inserter(to));
      outputs.push_back(joined(nexts));
    }
    values.resize(outputs[0].size());
    network = Executor::create(leaves, with_shared_work_done(replace(outputs, from, to)), {.threads = 1});
    network->prepare_single_row();
    feeds.resize(inputs.size() + 1);
    feeds.back().name = "the state";
  }

  void compile_head(const Outputs& outputs, const std::vector<Tensor>& results) {
    const Tensor flat = Input(total_size(results), float64);
    auto body = std::make_shared<ModelImpl>("model", "");
    const Outputs rebuilt = with_tensors(outputs, replace(tensors_of(outputs), results, cut_like(flat, results)));
    body->signature = {std::vector<Tensor>(1, flat), rebuilt, {}};
    workspace.emplace(Predictor(head.emplace(body)));
  }

  /// The last step's `values`. Throws if there was no step, or the model ends in the other kind of output.
  Rows last(bool as_distribution) const {
    if (as_distribution != head.has_value()) {
      fail<ArgumentError>("the model ends in {}",
                          head ? "a distribution, so it has no output(); ask for a sample() or mean()"
                               : "a tensor, not a distribution; read its output()");
    }
    if (!has_values) fail<ArgumentError>("the stepper has no result: call step() first");
    return {values, static_cast<int>(values.size())};
  }

  Predictor::Workspace& queries() {
    last(true);
    return *workspace;
  }

  std::unique_ptr<Executor> network;
  std::vector<int> input_widths;
  std::vector<Feed> feeds;
  std::vector<double> values;
  std::vector<double> next_state;
  bool has_values = false;
  std::size_t steps = 0;
  std::optional<Model> head;
  std::optional<Predictor::Workspace> workspace;
};

bool takes_sequences(const Model& model) { return has_sequences(model.inputs()); }

Stepper::Stepper(const Model& model) : impl_(std::make_unique<Impl>()) {
  if (!takes_sequences(model))
    fail<ArgumentError>("the model has no SequenceInput, so it needs a Predictor, not a Stepper");
  const Outputs live = model.outputs().only();
  const Outputs outputs = with_all_tensors_of(live, with_own_weights(all_tensors_of(live)));
  std::vector<Tensor> results = tensors_of(outputs);
  std::erase_if(results, [](const Tensor& tensor) { return !tensor.is_per_row(); });
  if (results.empty()) fail<ArgumentError>("the model's output does not depend on its inputs");
  impl_->compile_network(model.inputs(), results);
  if (outputs.only().is_distribution()) impl_->compile_head(outputs, results);
}

Stepper::Stepper(Stepper&&) noexcept = default;
Stepper& Stepper::operator=(Stepper&&) noexcept = default;
Stepper::~Stepper() = default;

std::size_t Stepper::state_size() const { return impl_->next_state.size(); }

void Stepper::step(const Rows& x, std::span<double> state) {
  Impl& self = *impl_;
  self.has_values = false;
  ++self.steps;
  if (state.size() != state_size())
    fail<ShapeError>("the state has {} value(s), but the model's has {}", state.size(), state_size());
  feed_row(x, self.input_widths, self.feeds);
  self.feeds.back().table = Rows(state.data(), 1, static_cast<int>(state.size()), 0, 1);
  const std::array<void*, 2> results{self.values.data(), self.next_state.data()};
  self.network->run({self.feeds, 1, nullptr, 0, results});
  const auto is_nan = [](double value) { return std::isnan(value); };
  if (std::ranges::any_of(self.values, is_nan)) fail<NumericError>("the step's output is NaN");
  std::ranges::copy(self.next_state, state.begin());
  self.has_values = true;
}

Predictor::Answer Stepper::output() const {
  impl_->last(false);
  return {impl_->values, impl_->steps};
}

double Stepper::log_prob(const Rows& y) { return impl_->queries().log_prob(impl_->values, y); }
Predictor::Answer Stepper::sample(Generator& generator) { return impl_->queries().sample(impl_->values, generator); }
Predictor::Answer Stepper::mean() { return impl_->queries().mean(impl_->values); }
Predictor::Answer Stepper::mode() { return impl_->queries().mode(impl_->values); }
Predictor::Answer Stepper::quantile(double probability) {
  return impl_->queries().quantile(impl_->values, probability);
}

Distribution Stepper::distribution() const {
  const Rows values = impl_->last(true);
  return impl_->head->predict(values);
}

}  // namespace mixden
