#include <cmath>
#include <numeric>

#include "core/json.hpp"
#include "layers/allocations.hpp"
#include "support/checks.hpp"
#include "support/files.hpp"
#include "support/models.hpp"

namespace mixden::test {
namespace {

using List = std::vector<double>;

/// Sequences of two inputs and one target, with NaN for padding at random steps.
struct Padded {
  Padded(std::size_t rows, int count, double padding_rate = 0.3) : steps(count) {
    Generator generator{rows};
    for (std::size_t k = 0; k < rows * count; ++k) {
      const bool padding = generator.uniform() < padding_rate;
      for (List* values : {&inputs, &inputs, &targets}) values->push_back(padding ? NAN : generator.normal());
    }
  }

  Rows x() const { return {inputs, 2 * steps}; }
  Rows y() const { return {targets, steps}; }

  int steps;
  List inputs;
  List targets;
};

Model stacked(const Head& head = heads::mixture(2, heads::normal())) {
  return Sequential{SequenceInput(2, {.padding = NAN}),
                    Dense(5, tanh),
                    LSTM(20),
                    Dropout(0.2),
                    GRU(7),
                    LayerNorm(),
                    DistributionLayer(head)};
}

Objective likelihood_of(const Model& model, Execution execution = {}) {
  const Tensor target = SequenceInput(1, {.dtype = float64});
  return {model, {model.inputs()[0], target}, -model.outputs().distribution().log_prob(target[0]), execution};
}

TEST(Sequences, LossAndGradientsMatchPyTorchWhereverThePaddingLies) {
  const auto reference = detail::parse_json(read_file(source_file("tests/data/recurrent.json")), "the reference");
  const Sequential model{SequenceInput(2, {.padding = -9, .dtype = float64}), LSTM(3), GRU(3),
                         DistributionLayer(heads::normal(0))};
  for (const auto& [path, values] : reference["weights"].items()) model.parameter(path).assign(values.get<List>());
  for (const int stride : {1, 2}) {
    const int steps = 6 * stride;
    List x(4 * steps * 2, -9);
    List y(4 * steps, NAN);
    for (int row = 0; row < 4; ++row) {
      for (int step = 0; step < reference["lengths"][row]; ++step) {
        const int at = row * steps + (step + 1) * stride - 1;
        y[at] = reference["y"][row * 6 + step];
        for (int i = 0; i < 2; ++i) x[2 * at + i] = reference["x"][2 * (row * 6 + step) + i];
      }
    }
    const Feeds both{Rows(x, 2 * steps), Rows(y, steps)};
    EXPECT_TRUE(all_near(model.log_prob(both.tables()[0], both.tables()[1]).values(), reference["log_prob"].get<List>(),
                         1e-12));
    for (const bool fusion : {true, false}) {
      Objective objective = likelihood_of(model, {.fusion = fusion});
      const Gradients gradients = objective(both);
      EXPECT_NEAR(gradients.loss(), reference["loss"].get<double>(), 1e-12);
      for (const auto& [path, values] : reference["gradients"].items())
        EXPECT_TRUE(all_near(gradients[path].values(), values.get<List>(), 1e-12)) << path;
    }
  }
}

/// A function that gives the model's gradients on one padded batch, with the same dropout in every call.
auto with_same_noise(const Sequential& model) {
  return [data = Padded(70, 5), objective = likelihood_of(model)]() mutable {
    Generator same_noise{3};
    return objective({data.x(), data.y()}, same_noise);
  };
}

TEST(Sequences, GradientsMatchDifferencesWithDropoutTiedLayersAndPenalties) {
  const GRU tied(2, {.recurrent_penalty = {.l2 = 0.1}, .reset_after = false});
  const Sequential inner{SequenceInput(2, {.dtype = float64}), LSTM(2, {.use_bias = false})};
  const Sequential model{SequenceInput(2, {.padding = NAN, .dtype = float64}),
                         tied,
                         Dropout(0.3),
                         tied,
                         inner,
                         inner,
                         DistributionLayer(heads::normal())};
  auto run = with_same_noise(model);
  for (auto [path, parameter] : model.parameters()) {
    const List start = parameter.values();
    const List gradient = run()[path].values();
    List differences(start.size());
    for (std::size_t i = 0; i < start.size(); ++i) {
      for (const double change : {1e-6, -1e-6}) {
        List moved = start;
        moved[i] += change;
        parameter.assign(moved);
        differences[i] += run().loss() / (2 * change);
      }
    }
    parameter.assign(start);
    EXPECT_TRUE(all_near(gradient, differences, 1e-7)) << path;
  }
}

// The backward pass reads the results of wide products from the forward pass, and computes narrow ones again.
TEST(Sequences, GradientsOfWideLayersMatchADifference) {
  const Sequential model{SequenceInput(2, {.padding = NAN, .dtype = float64}), LSTM(97), Dropout(0.2), GRU(5),
                         DistributionLayer(heads::normal())};
  auto run = with_same_noise(model);
  Generator generator;
  for (auto [path, parameter] : model.parameters()) {
    if (!parameter.is_trainable()) continue;
    const List start = parameter.values();
    List direction(start.size());
    for (double& each : direction) each = generator.normal();
    const List gradient = run()[path].values();
    double difference = 0;
    for (const double change : {1e-6, -1e-6}) {
      List moved = start;
      for (std::size_t i = 0; i < moved.size(); ++i) moved[i] += change * direction[i];
      parameter.assign(moved);
      difference += run().loss() / (2 * change);
    }
    parameter.assign(start);
    EXPECT_TRUE(
        all_near({std::inner_product(gradient.begin(), gradient.end(), direction.begin(), 0.0)}, {difference}, 1e-7))
        << path;
  }
}

TEST(Sequences, SteppingGivesTheBitsOfABatchAndAllocatesNothing) {
  const Padded data(70, 6);
  const Sequential scaled{SequenceInput(2, {.padding = NAN, .dtype = float64}), Standardize({{1, 2}, {2, 2}}), GRU(4),
                          DistributionLayer(heads::normal(), Scaling{{1e3}, {3}})};
  for (const Model& model : {stacked(), stacked(heads::mixture(2, heads::student_t())), Model(scaled)}) {
    const List log_prob = model.log_prob(data.x(), data.y()).values();
    const List mean = model.predict(data.x()).mean().values();
    const List quantile = model.predict(data.x()).quantile(0.9).values();
    Stepper stepper(model);
    List state(stepper.state_size());
    Generator generator;
    std::size_t result = 0;
    const std::size_t before = allocations();
    for (std::size_t at = 0; at < data.targets.size(); ++at) {
      if (at % data.steps == 0) std::ranges::fill(state, 0);
      if (std::isnan(data.targets[at])) continue;
      stepper.step(std::span(data.inputs).subspan(2 * at, 2), state);
      ASSERT_TRUE(std::isfinite(stepper.sample(generator)[0]));
      ASSERT_EQ(stepper.log_prob(std::span(data.targets).subspan(at, 1)), log_prob[result]);
      ASSERT_EQ(stepper.mean()[0], mean[result]);
      ASSERT_EQ(stepper.quantile(0.9)[0], quantile[result++]);
    }
    EXPECT_EQ(allocations(), before);
    EXPECT_EQ(result, log_prob.size());
    EXPECT_EQ(stepper.distribution().mean().item(), mean.back());
  }
}

TEST(Sequences, AnOrdinaryInputIsTheSameAtEveryStep) {
  const LSTM layer(3);
  const Tensor steps = SequenceInput(1);
  const Tensor style = Input(1);
  const Model conditioned({steps, style}, layer(concatenate({steps, style})));
  const Tensor both = SequenceInput(2);
  const List expected = Model(both, layer(both)).run(Rows(List{1, 7, 2, 7}, 4)).tensor().values();
  EXPECT_EQ(conditioned.run({Rows(List{1, 2}, 2), List{7}}).tensor().values(), expected);

  Stepper stepper(conditioned);
  List state(stepper.state_size());
  stepper.step(List{1, 7}, state);
  stepper.step(List{2, 7}, state);
  EXPECT_TRUE(std::ranges::equal(stepper.output(), std::span(expected).last(3)));
}

TEST(Sequences, TrainingResumesToTheSameBitsAtAnyThreadCount) {
  const Padded data(300, 8);
  const Folder folder;
  FitOptions options{.epochs = 3, .batch_size = 130, .validation_split = 0.1, .execution = {.threads = 1}};
  Model whole = stacked();
  const History history = fit(whole, data.x(), data.y(), options);
  EXPECT_LT(history["loss"].back(), history["loss"].front());

  Model cut = stacked();
  options.execution.threads = 2;
  options.callbacks = {StopAt(4)};
  fit(cut, data.x(), data.y(), options);
  save(folder / "model.h5", cut);
  Model loaded = load(folder / "model.h5");
  options.resume = true;
  fit(loaded, data.x(), data.y(), options);
  EXPECT_EQ(weights_of(loaded), weights_of(whole));

  const Padded longer(3, 50);
  EXPECT_EQ(loaded.log_prob(longer.x(), longer.y()).values(), whole.log_prob(longer.x(), longer.y()).values());
}

TEST(Sequences, AFrozenLayerStaysAndAWeightCountsForAWholeSequence) {
  const Padded data(2, 4, 0);
  const auto trained = [&](std::size_t rows, const List& weights) {
    LSTM layer(3);
    layer.freeze();
    Sequential model{SequenceInput(2), layer, DistributionLayer(heads::normal())};
    const List before = weights_of(layer);
    fit(model, data.x().subrows(0, rows), data.y().subrows(0, rows),
        {.epochs = 5, .sample_weights = weights, .optimizer = SGD(0.01)});
    EXPECT_EQ(weights_of(layer), before);
    return weights_of(model);
  };
  EXPECT_TRUE(all_near(trained(2, {1, 0}), trained(1, {1}), 1e-6));
  EXPECT_FALSE(all_near(trained(2, {1, 1}), trained(1, {1}), 1e-4));
}

TEST(Sequences, ATargetAtTheLastStepAloneTeachesMemory) {
  Generator generator;
  List x(4 * 200);
  List y(x.size(), NAN);
  for (double& value : x) value = generator.normal();
  for (std::size_t first = 0; first < x.size(); first += 4) y[first + 3] = x[first];
  Sequential model{SequenceInput(1), GRU(8), DistributionLayer(heads::normal())};
  const History history =
      fit(model, Rows(x, 4), Rows(y, 4), {.loss = losses::with_missing_targets(), .optimizer = Adam(0.01)});
  // Without memory the best loss is a standard normal's entropy, 1.42.
  EXPECT_LT(history["loss"].back(), 0);
}

TEST(Sequences, AnEnsembleTrainsAndStepsAtATemperature) {
  const auto member = [](std::uint64_t seed) -> Model {
    return Sequential({SequenceInput(2, {.padding = NAN}), LSTM(3), DistributionLayer(heads::normal())},
                      {.seed = seed});
  };
  const Padded data(40, 4, 0);
  Ensemble ensemble({member(1), member(2)});
  const History history = fit(ensemble, data.x(), data.y(), {.epochs = 3, .validation_split = 0.2});
  EXPECT_LT(history["loss"].back(), history["loss"].front());
  const Temperature cool{.weights = 0.5, .spread = 0.25};
  const Tensor input = SequenceInput(2);
  Stepper stepper(Model(input, ensemble(input).distribution().tempered(cool)));
  List state(stepper.state_size());
  for (int step = 0; step < 2; ++step) stepper.step(Rows(data.inputs, 2).subrows(step, 1), state);
  EXPECT_NEAR(stepper.quantile(0.9)[0], ensemble.predict(data.x()).tempered(cool).quantile(0.9).at(1), 1e-6);
}

TEST(Sequences, NothingButPaddingGivesNoRows) {
  const Padded data(3, 2, 1);
  EXPECT_EQ(stacked().log_prob(data.x(), data.y()).rows(), 0);
  Generator generator;
  const Model model = stacked();
  EXPECT_EQ(likelihood_of(model)({data.x(), data.y()}, generator).loss(), 0);
}

TEST(Sequences, TheFirstWeightsAreOrthogonalAndRemember) {
  const Sequential model{SequenceInput(1, {.dtype = float64}), LSTM(2)};
  const Tensor kernel = Tensor::shared({2, 8}, model.parameter("lstm/recurrent_kernel").values());
  EXPECT_TRUE(all_near(matmul(kernel, move_axis(kernel, 0, 1)).values(), {1, 0, 0, 1}, 1e-12));
  EXPECT_EQ(model.parameter("lstm/bias").values(), (List{0, 0, 1, 1, 0, 0, 0, 0}));
}

TEST(Sequences, BadUseIsAnError) {
  Model model = stacked();
  EXPECT_TRUE(throws([] { LSTM(2)(Input(2)); }, {"layer lstm", "SequenceInput"}));
  EXPECT_TRUE(throws([&] { Sequential{Input(2), model}.run(Rows(List(2), 2)); }, {"no steps", "SequenceInput"}));
  EXPECT_TRUE(throws([&] { Predictor{model}; }, {"Stepper"}));
  EXPECT_TRUE(throws([&] { Stepper{small_model()}; }, {"Predictor"}));
  const List zeros(6);
  const Rows three_steps(zeros, 6);
  EXPECT_TRUE(throws<ShapeError>([&] { model.predict(Rows(zeros, 3)); }, {"3 column(s)", "needs 2 for each"}));
  EXPECT_TRUE(throws<ShapeError>([&] { model.log_prob(three_steps, List(1)); }, {"the target", "each of 3 step(s)"}));
  EXPECT_TRUE(throws<ShapeError>([&] { fit(model, three_steps, List(1)); }, {"1 column(s)", "3 steps"}));
  EXPECT_TRUE(throws<DataError>([&] { model.predict(Rows(List{0, 0, 0, NAN}, 4)); }, {"NaN at row 0, column 3"}));
  EXPECT_TRUE(throws<DataError>([&] { fit(model, three_steps, Rows(List{0, NAN, 0}, 3)); },
                                {"target holds NaN at row 0, column 1"}));
  Model positive = stacked(heads::gamma());
  EXPECT_TRUE(
      throws<NumericError>([&] { fit(positive, Rows(List(8), 4), Rows(List{1, 1, 1, -1}, 2)); }, {"loss of row 1"}));

  Stepper stepper(model);
  List state(3);
  EXPECT_TRUE(throws([&] { stepper.mean(); }, {"call step() first"}));
  EXPECT_TRUE(throws<ShapeError>([&] { stepper.step(List(2), state); }, {"has 3 value(s)", "47"}));
  state.assign(47, 0.5);
  EXPECT_TRUE(throws<DataError>([&] { stepper.step(List{NAN, NAN}, state); }, {"the input holds NaN"}));
  EXPECT_EQ(state, List(47, 0.5));
  EXPECT_TRUE(throws([&] { stepper.output(); }, {"ends in a distribution"}));
}

}  // namespace
}  // namespace mixden::test
