#include "mixden/predictor.hpp"

#include <array>
#include <cmath>

#include "distributions/structure.hpp"
#include "graph/simplify.hpp"
#include "graph/traversal.hpp"
#include "layers/model.hpp"

namespace mixden {

using namespace detail;

namespace {

enum Query : std::size_t { parameters_query, log_prob_query, sample_query, mean_query, quantile_query, query_count };

constexpr std::array<std::string_view, query_count> query_names{"parameters", "log_prob", "sample", "mean", "quantile"};

Distribution with_own_weights(const Distribution& distribution) {
  const auto copy = [](const Tensor& old, const std::vector<Tensor>&) -> Tensor {
    return old.node().variable ? copy_as_buffer(Parameter(old.node().variable)) : Tensor();
  };
  return with_all_tensors(distribution, rewrite(all_tensors(distribution), copy));
}

/// Computes now what depends on the weights alone, so that a call only reads it.
std::vector<Tensor> with_shared_work_done(const std::vector<Tensor>& outputs) {
  std::vector<Tensor> shared;
  for (const Tensor& tensor : sorted(outputs)) {
    for (const Tensor& input : tensor.node().inputs) {
      if (tensor.is_per_row() && !input.is_per_row() && !input.node().inputs.empty()) shared.push_back(input);
    }
  }
  return replace(outputs, shared, compute(shared, {}, {.threads = 1}));
}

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

/// A row or a column of `width` values, as a row.
Rows as_row(const Rows& values, int width, std::string_view name) {
  if (values.rows() * values.width() != static_cast<std::size_t>(width) ||
      (values.rows() != 1 && values.width() != 1)) {
    fail<ShapeError>("{} has {} row(s) of {} value(s); the predictor takes one row of {}", name, values.rows(),
                     values.width(), width);
  }
  if (values.rows() == 1) return values;
  return with_type(values.dtype(), [&](auto type) {
    return Rows(static_cast<const decltype(type)*>(values.data()), 1, width, 0, values.row_stride());
  });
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
  std::vector<Field> layout;
  std::array<Program, query_count> programs;
};

Predictor::Predictor(const Model& model) {
  const Distribution live = model.outputs().distribution();
  const Distribution distribution = with_own_weights(live);
  auto compiled = std::make_shared<Compiled>();
  for (const Tensor& input : model.inputs()) compiled->input_widths.push_back(input.size());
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
  const Tensor probability = Input(Shape{}, float64);
  compile(quantile_query, probability, [&] { return distribution.quantile(probability); });
  compiled_ = std::move(compiled);
}

const std::vector<Predictor::Field>& Predictor::layout() const { return compiled_->layout; }

struct Predictor::Workspace::State {
  std::span<const double> answer(Query query, const Rows& x, const Rows& argument = {}, std::uint64_t noise_key = 0) {
    const Compiled::Program& program = compiled->programs[query];
    if (!executors[query]) fail<ArgumentError>("the predictor cannot give {}: {}", query_names[query], program.refusal);
    const Rows row = as_row(x, total_width, "the input");
    with_type(row.dtype(), [&](auto type) {
      const auto* next = static_cast<const decltype(type)*>(row.data());
      for (std::size_t k = 0; k + 1 < feeds.size(); next += compiled->input_widths[k++] * row.column_stride()) {
        feeds[k].table = Rows(next, 1, compiled->input_widths[k], 0, row.column_stride());
      }
    });
    if (program.argument_width > 0) feeds.back().table = as_row(argument, program.argument_width, "the target");
    void* const result = results[query].data();
    executors[query]->run({feeds, 1, nullptr, noise_key, {&result, 1}});
    for (const double value : results[query]) {
      if (std::isnan(value)) fail<NumericError>("the predictor's {} is NaN", query_names[query]);
    }
    return results[query];
  }

  std::shared_ptr<const Compiled> compiled;
  std::array<std::unique_ptr<Executor>, query_count> executors;
  std::array<std::vector<double>, query_count> results;
  /// The inputs, then the query's argument.
  std::vector<Feed> feeds;
  int total_width = 0;
};

Predictor::Workspace::Workspace(const Predictor& predictor) : state_(std::make_unique<State>()) {
  state_->compiled = predictor.compiled_;
  for (const int width : state_->compiled->input_widths) {
    state_->feeds.emplace_back();
    state_->total_width += width;
  }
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

std::span<const double> Predictor::Workspace::parameters(const Rows& x) { return state_->answer(parameters_query, x); }
double Predictor::Workspace::log_prob(const Rows& x, const Rows& y) { return state_->answer(log_prob_query, x, y)[0]; }
std::span<const double> Predictor::Workspace::mean(const Rows& x) { return state_->answer(mean_query, x); }

std::span<const double> Predictor::Workspace::sample(const Rows& x, Generator& generator) {
  return state_->answer(sample_query, x, {}, generator.next());
}

std::span<const double> Predictor::Workspace::quantile(const Rows& x, double probability) {
  require(probability >= 0 && probability <= 1, "quantile: the probability", probability, "between 0 and 1");
  return state_->answer(quantile_query, x, Rows(&probability, 1, 1, 0, 0));
}

}  // namespace mixden
