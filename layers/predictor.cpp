#include "mixden/predictor.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "core/text.hpp"
#include "distributions/queries/mode_search.hpp"
#include "distributions/structure.hpp"
#include "graph/operations/input.hpp"
#include "graph/recurrence.hpp"
#include "graph/simplify.hpp"
#include "layers/model.hpp"
#include "layers/one_row.hpp"

namespace mixden {

using namespace detail;

namespace {

enum Query : std::size_t {
  parameters_query,
  log_prob_query,
  sample_query,
  mean_query,
  mode_query,
  quantile_query,
  query_count
};

constexpr std::array<std::string_view, query_count> query_names{"parameters", "log_prob", "sample",
                                                                "mean",       "mode",     "quantile"};

void list_parameters(const Distribution& distribution, const std::string& prefix, std::vector<Predictor::Field>& fields,
                     std::vector<Tensor>& values) {
  for (const auto& [name, tensor] : distribution.impl().spec().parameters) {
    fields.push_back(
        {prefix + name, tensor.shape(), fields.empty() ? 0 : fields.back().offset + size_of(fields.back().shape)});
    values.push_back(flatten(cast(tensor, float64)));
  }
  const std::vector<Distribution>& parts = distribution.parts();
  for (std::size_t k = 0; k < parts.size(); ++k)
    list_parameters(parts[k], fmt::format("{}{}/", prefix, k), fields, values);
}

}  // namespace

struct Predictor::Compiled {
  struct Program {
    /// Null if the query is refused.
    std::unique_ptr<Executor> executor;
    std::string refusal;
    int argument_width = 0;
    int result_width = 0;
  };

  std::vector<int> input_widths;
  bool is_sealed = false;
  std::vector<Field> layout;
  std::array<Program, query_count> programs;
  /// The mode's program computes this search's parameters, for each of the `members` of the batch shape.
  HighestModeSearch search;
  int members = 0;
  int event_size = 0;
};

Predictor::Predictor(const Model& model) {
  if (has_sequences(model.inputs()))
    fail<ArgumentError>("the model takes sequences, so it needs a Stepper, not a Predictor");
  const Distribution live = model.outputs().distribution();
  const Distribution distribution = with_all_tensors(live, with_own_weights(all_tensors(live)));
  auto compiled = std::make_shared<Compiled>();
  for (const Tensor& input : model.inputs()) compiled->input_widths.push_back(input.size());
  compiled->is_sealed = model.inputs().size() == 1 && input_options(model.inputs()[0].node()).is_sealed;
  const auto compile = [&](Query query, const Tensor& argument, const std::function<Tensor()>& trace) {
    Compiled::Program& program = compiled->programs[query];
    try {
      std::vector<Tensor> leaves = model.inputs();
      if (argument.defined()) program.argument_width = leaves.emplace_back(argument).size();
      const Tensor result = with_rows(cast(trace(), float64));
      program.result_width = result.size();
      program.executor = Executor::create(leaves, with_shared_work_done(simplify({result}, {})), {.threads = 1});
    } catch (const Error& error) {
      program.refusal = error.what();
    }
  };
  compile(parameters_query, {}, [&] {
    std::vector<Tensor> values;
    list_parameters(distribution, "", compiled->layout, values);
    return concatenate(values);
  });
  const Tensor target = Input(join(live.batch_shape(), live.event_shape()), live.dtype());
  compile(log_prob_query, target, [&] { return sum_all(distribution.log_prob(target)); });
  compile(sample_query, {}, [&] { return distribution.sample(); });
  compile(mean_query, {}, [&] { return Tensor(distribution.mean()); });
  compiled->members = size_of(live.batch_shape());
  compiled->event_size = size_of(live.event_shape());
  compile(mode_query, {}, [&] {
    compiled->search = highest_mode_search(distribution);
    const Tensor& parameters = compiled->search.parameters;
    return broadcast_to(parameters, join(live.batch_shape(), take_last(parameters.shape(), 1)));
  });
  const Tensor probability = Input(Shape{}, float64);
  compile(quantile_query, probability, [&] { return distribution.quantile(probability); });
  compiled_ = std::move(compiled);
}

const std::vector<Predictor::Field>& Predictor::layout() const { return compiled_->layout; }

const Predictor::Field& Predictor::field(const std::string& path) const {
  std::vector<std::string> paths;
  for (const Field& each : layout()) {
    if (each.path == path) return each;
    paths.push_back(each.path);
  }
  fail<ArgumentError>("the predictor has no field \"{}\"; it has {}", path, list_names(paths));
}

const double* Predictor::Answer::begin() const {
  if (*calls_ != call_)
    fail<ArgumentError>(
        "a later call has overwritten this answer; copy its values first, as in `double low = answer[0]`");
  return values_.data();
}

double Predictor::Answer::operator[](std::size_t index) const {
  if (index >= size()) fail<ArgumentError>("the answer has {} value(s), so none at [{}]", size(), index);
  return begin()[index];
}

struct Predictor::Workspace::State {
  Answer answer(Query query, const Rows& x, const Rows& argument = {}, std::uint64_t noise_key = 0) {
    const Compiled::Program& program = compiled->programs[query];
    if (!executors[query]) fail<ArgumentError>("the predictor cannot give {}: {}", query_names[query], program.refusal);
    if (compiled->is_sealed)
      check_seal(as_row(x, static_cast<int>(x.rows()) * x.width(), "the input"), compiled->input_widths[0]);
    feed_row(x, compiled->input_widths, feeds);
    if (program.argument_width > 0) feeds.back().table = as_row(argument, program.argument_width, "the target");
    ++calls[query];
    void* const result = results[query].data();
    executors[query]->run({feeds, 1, nullptr, noise_key, {&result, 1}});
    for (const double value : results[query]) {
      if (std::isnan(value)) fail<NumericError>("the predictor's {} is NaN", query_names[query]);
    }
    return {results[query], calls[query]};
  }

  Answer mode(const Rows& x) {
    const Answer parameters = answer(mode_query, x);
    const std::size_t width = parameters.size() / compiled->members;
    for (std::ptrdiff_t k = 0; k < compiled->members; ++k)
      find_mode(parameters.begin() + k * width, modes.data() + k * compiled->event_size);
    if (std::ranges::any_of(modes, [](double value) { return std::isnan(value); }))
      fail<NumericError>("this row's distribution has no mode");
    return {modes, calls[mode_query]};
  }

  std::shared_ptr<const Compiled> compiled;
  std::array<std::unique_ptr<Executor>, query_count> executors;
  std::array<std::vector<double>, query_count> results;
  std::array<std::size_t, query_count> calls{};
  decltype(HighestModeSearch::run) find_mode;
  std::vector<double> modes;
  /// The inputs, then the query's argument.
  std::vector<Feed> feeds;
};

Predictor::Workspace::Workspace(const Predictor& predictor) : state_(std::make_unique<State>()) {
  state_->compiled = predictor.compiled_;
  state_->find_mode = state_->compiled->search.run;
  state_->modes.resize(static_cast<std::size_t>(state_->compiled->members) * state_->compiled->event_size);
  state_->feeds.resize(state_->compiled->input_widths.size());
  state_->feeds.push_back({{}, "the target", Feed::Accept::numbers});
  for (std::size_t query = 0; query < query_count; ++query) {
    const Compiled::Program& program = state_->compiled->programs[query];
    if (!program.executor) continue;
    state_->executors[query] = program.executor->clone();
    state_->executors[query]->prepare_single_row();
    state_->results[query].resize(program.result_width);
  }
}

Predictor::Workspace::Workspace(Workspace&&) noexcept = default;
Predictor::Workspace& Predictor::Workspace::operator=(Workspace&&) noexcept = default;
Predictor::Workspace::~Workspace() = default;

Predictor::Answer Predictor::Workspace::parameters(const Rows& x) { return state_->answer(parameters_query, x); }
double Predictor::Workspace::log_prob(const Rows& x, const Rows& y) { return state_->answer(log_prob_query, x, y)[0]; }
Predictor::Answer Predictor::Workspace::mode(const Rows& x) { return state_->mode(x); }
Predictor::Answer Predictor::Workspace::mean(const Rows& x) { return state_->answer(mean_query, x); }

Predictor::Answer Predictor::Workspace::sample(const Rows& x, Generator& generator) {
  return state_->answer(sample_query, x, {}, generator.next());
}

Predictor::Answer Predictor::Workspace::quantile(const Rows& x, double probability) {
  require(probability >= 0 && probability <= 1, "quantile: the probability", probability, "between 0 and 1");
  return state_->answer(quantile_query, x, Rows(&probability, 1, 1, 0, 0));
}

}  // namespace mixden
