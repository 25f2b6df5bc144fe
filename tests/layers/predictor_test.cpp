#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <Eigen/Core>
#include <thread>

#include "layers/allocations.hpp"
#include "support/checks.hpp"
#include "support/models.hpp"

namespace mixden::test {
namespace {

std::vector<double> list(std::span<const double> values) { return {values.begin(), values.end()}; }

Model with_head(const Head& head, DType dtype = float32) {
  return Sequential{Input(3, dtype), Dense(50, relu), LayerNorm(),
                    Dropout(0.5),    Dense(21, tanh), DistributionLayer(head)};
}

/// The head's distribution, beside masses at 0 and at a cap.
Head with_points(const Head& body) {
  return {body.width + 3, [=](const Tensor& raw) {
            return Mixture(Categorical::from_logits(slice(raw, 0, 3)),
                           {Deterministic(0.0), Deterministic(7.0), body.build(slice(raw, 3, body.width + 3))});
          }};
}

Model ensemble_of(const Head& head, const std::optional<Scaling>& units = {}) {
  const auto member = [&]() -> Model {
    return Sequential{Input(3), units ? DistributionLayer(head, *units) : DistributionLayer(head)};
  };
  return Ensemble({member(), member(), member()});
}

std::vector<Model> models() {
  const DistributionLayer joint([](const Tensor& raw) {
    std::vector<Distribution> parts(70);
    for (int d = 0; d < 70; ++d) parts[d] = heads::mixture(2, heads::normal()).build(raw[d]);
    return Blockwise(JointSequential(parts));
  });
  return {
      with_head(heads::mixture(5, heads::normal())),
      with_head(heads::mixture(2, heads::multivariate_normal(3)), float64),
      with_head(heads::mixture(3, heads::student_t())),
      with_head(heads::mixture(3, heads::gamma())),
      with_head(heads::mixture(2, heads::negative_binomial())),
      with_head(heads::categorical(4)),
      Sequential{Input(3), Dense(420, elu), Reshape({70, 6}), joint},
      Sequential{Input(3, float64), Standardize({{1, 2, 3}, {2, 2, 2}}),
                 DistributionLayer(heads::mixture(2, heads::normal()), Scaling{{1e9}, {3}})},
      with_head(heads::mixture(3, heads::hurdle(heads::gamma()))),
      with_head(heads::mixture(3, heads::hurdle(heads::log_normal()))),
      with_head(heads::mixture(3, heads::hurdle(heads::negative_binomial()))),
      with_head(heads::mixture(2, heads::blockwise({with_points(heads::log_normal()), heads::negative_binomial()}))),
      ensemble_of(heads::mixture(5, heads::log_normal()), Scaling{{0}, {300}}),
      ensemble_of(with_points(heads::mixture(5, heads::normal()))),
      ensemble_of(with_points(heads::mixture(5, heads::log_normal()))),
      ensemble_of(with_points(heads::mixture(5, heads::negative_binomial())))};
}

const Forked forked(120);
const Rows forked_x(forked.x, 3);

TEST(Predictor, GivesTheSameBitsAsABatch) {
  for (const Model& model : models()) {
    SCOPED_TRACE(model.summary());
    const Distribution batch = model.predict(forked_x);
    Generator generator{1};
    const Tensor y = batch.sample(generator);
    const Tensor log_prob = model.log_prob(forked_x, y);
    const Tensor mean = batch.mean();
    const Tensor quantile = batch.quantile(0.9);
    Predictor::Workspace workspace{Predictor(model)};
    for (std::size_t row = 0; row < forked_x.rows(); ++row) {
      const Rows one = forked_x.subrows(row, 1);
      ASSERT_EQ(workspace.log_prob(one, Rows(y).subrows(row, 1)), log_prob.at(row));
      ASSERT_EQ(list(workspace.mean(one)), Tensor::per_row(Rows(mean).subrows(row, 1)).values());
      ASSERT_EQ(list(workspace.quantile(one, 0.9)), Tensor::per_row(Rows(quantile).subrows(row, 1)).values());
    }
  }
}

TEST(Predictor, DrawsFollowTheDistribution) {
  const Model model = models()[0];
  const Distribution expected = model.predict(forked_x.subrows(0, 1));
  Predictor::Workspace workspace{Predictor(model)};
  Generator generator{1};
  std::vector<double> draws(20'000);
  for (double& draw : draws) draw = workspace.sample(forked_x.subrows(0, 1), generator)[0];
  for (const double level : {0.05, 0.3, 0.5, 0.7, 0.95}) {
    const double bound = expected.quantile(level).item();
    const auto below = static_cast<double>(std::ranges::count_if(draws, [&](double draw) { return draw <= bound; }));
    EXPECT_NEAR(below / 20'000, level, 5 * std::sqrt(level * (1 - level) / 20'000));
  }
}

TEST(Predictor, ParametersLieAsTheLayoutSays) {
  const Tensor a = Input(2);
  const Tensor b = Input(1, float64);
  const Predictor predictor(Model({a, b}, MixtureSameFamily(Categorical::from_logits(a), Normal(2.0 * a, b))));
  std::vector<std::tuple<std::string, Shape, std::size_t>> layout;
  for (const auto& [path, shape, offset] : predictor.layout()) layout.emplace_back(path, shape, offset);
  EXPECT_EQ(layout, (decltype(layout){{"0/logits", {2}, 0}, {"1/loc", {2}, 2}, {"1/scale", {1}, 4}}));
  Predictor::Workspace workspace(predictor);
  const std::vector<double> expected{1, 2, 2, 4, 3};
  EXPECT_EQ(list(workspace.parameters(std::array{1.0F, 2.0F, 3.0F})), expected);
  const Eigen::Matrix3d matrix{{0, 0, 0}, {1, 2, 3}, {0, 0, 0}};
  EXPECT_EQ(list(workspace.parameters(matrix.row(1))), expected);
}

double ask_everything(Predictor::Workspace& workspace, std::size_t row) {
  Generator generator{row};
  const Rows one = forked_x.subrows(row, 1);
  return workspace.parameters(one)[0] + workspace.log_prob(one, workspace.sample(one, generator)) +
         workspace.mean(one)[0] + workspace.quantile(one, 0.2)[0];
}

TEST(Predictor, AllocatesNothingFromTheFirstCallOn) {
  for (const Model& model : models()) {
    const std::size_t before_set_up = allocations();
    Predictor::Workspace workspace{Predictor(model)};
    const std::size_t before = allocations();
    ASSERT_GT(before, before_set_up);
    for (std::size_t row = 0; row < forked_x.rows(); ++row) ask_everything(workspace, row);
    EXPECT_EQ(allocations(), before) << model.summary();
  }
}

TEST(Predictor, MakesNoSystemCall) {
  constexpr int unsupported = 9;
  std::vector<Predictor::Workspace> workspaces;
  for (const Model& model : models()) workspaces.emplace_back(Predictor(model));
  // In seccomp's strict mode, any call but read, write and exit kills the process.
  const auto ask_in_strict_mode = [&] {
    if (prctl(PR_SET_SECCOMP, SECCOMP_MODE_STRICT) != 0) _exit(unsupported);
    for (Predictor::Workspace& workspace : workspaces) ask_everything(workspace, 1);
    syscall(SYS_exit, 0);
  };
  int status = 0;
  if (const pid_t child = fork(); child == 0) {
    ask_in_strict_mode();
  } else {
    waitpid(child, &status, 0);
  }
  if (WIFEXITED(status) && WEXITSTATUS(status) == unsupported) GTEST_SKIP() << "this system has no strict seccomp";
  EXPECT_EQ(status, 0);
}

TEST(Predictor, ServesEightThreadsWhileTheModelTrainsOn) {
  Model model = models()[0];
  const Predictor predictor(model);
  Predictor::Workspace own(predictor);
  std::vector<double> expected(forked_x.rows());
  for (std::size_t row = 0; row < forked_x.rows(); ++row) expected[row] = ask_everything(own, row);

  std::array<int, 8> wrong{};
  {
    std::array<std::jthread, 8> threads;
    for (std::size_t k = 0; k < threads.size(); ++k) {
      threads[k] = std::jthread([&, k] {
        Predictor::Workspace workspace(predictor);
        for (std::size_t call = k; call < 4000; ++call)
          wrong[k] += ask_everything(workspace, call % forked_x.rows()) == expected[call % forked_x.rows()] ? 0 : 1;
      });
    }
    fit(model, forked_x, Rows(forked.y).subrows(0, forked_x.rows()), {.epochs = 50});
  }
  EXPECT_EQ(wrong, (std::array<int, 8>{}));
}

TEST(Predictor, BadRowsAndUnanswerableQueriesAreErrors) {
  const Tensor input = Input(1);
  const JointSequential chain(
      {Normal(input[0], 1.0), [](const std::vector<Tensor>& earlier) { return Normal(square(earlier[0]), 1.0); }});
  Predictor::Workspace workspace{Predictor(Model(input, chain))};
  const std::array zero{0.0};
  EXPECT_NEAR(workspace.log_prob(zero, std::array{0.0, 0.0}), -1.8378770664, 1e-6);
  EXPECT_TRUE(throws([&] { workspace.mean(zero); }, {"cannot give mean", "Monte Carlo"}));
  EXPECT_TRUE(throws<ShapeError>([&] { workspace.log_prob(zero, zero); }, {"the target", "one row of 2"}));
  EXPECT_TRUE(
      throws<DataError>([&] { workspace.log_prob(std::array{NAN}, std::array{0.0, 0.0}); }, {"the input holds NaN"}));
  EXPECT_TRUE(throws([&] { workspace.quantile(zero, 2); }, {"probability is 2"}));
}

TEST(Predictor, TheModeIsTheHighestOfTheBatchsModes) {
  for (const Model& model : models()) {
    SCOPED_TRACE(model.summary());
    const Rows few = forked_x.subrows(0, 8);
    const Tensor expected = model.predict(few).modes().locations;
    Predictor::Workspace workspace{Predictor(model)};
    for (std::size_t row = 0; row < few.rows(); ++row) {
      EXPECT_TRUE(all_near(list(workspace.mode(few.subrows(row, 1))),
                           Tensor::per_row(Rows(expected).subrows(row, 1)).values(), 1e-5));
    }
  }
}

TEST(Predictor, TheModeMayLieBetweenComponentsThatAreEachLower) {
  const Tensor input = Input(1, float64);
  // The pair adds up to 0.6 φ(0.3) at its middle, which beats the lone 0.4 φ(0).
  const MixtureSameFamily mixture(Categorical::from_probs({0.4, 0.3, 0.3}),
                                  Normal(input + Tensor{-20, -0.3, 0.3}, 1.0));
  Predictor::Workspace workspace{Predictor(Model(input, mixture))};
  EXPECT_NEAR(workspace.mode(std::array{5.0})[0], 5, 1e-7);
}

TEST(Predictor, ModesOfEllipsesAllocateNothing) {
  const std::vector<Model> all = models();
  for (const Model& model :
       {all[0], all[1], all[6], all[7], with_head(heads::mixture(3, heads::multivariate_student_t(2))),
        with_head(heads::mixture(3, heads::independent(2, heads::normal())))}) {
    Predictor::Workspace workspace{Predictor(model)};
    const std::size_t before = allocations();
    for (std::size_t row = 0; row < forked_x.rows(); ++row) workspace.mode(forked_x.subrows(row, 1));
    EXPECT_EQ(allocations(), before) << model.summary();
  }
}

TEST(Predictor, AnAnswerThatWasOverwrittenCannotBeRead) {
  const Tensor input = Input(1, float64);
  const Predictor predictor(Model(input, Uniform(input[0], 4.0)));
  Predictor::Workspace workspace(predictor);
  const std::array zero{0.0};
  const auto low = workspace.quantile(zero, 0.25);
  const auto mean = workspace.mean(zero);
  EXPECT_DOUBLE_EQ(low[0], 1);
  const auto high = workspace.quantile(zero, 0.75);
  EXPECT_TRUE(throws<ArgumentError>([&] { low[0]; }, {"overwritten"}));
  EXPECT_TRUE(throws<ArgumentError>([&] { high[1]; }, {"1 value(s)", "[1]"}));
  EXPECT_TRUE(all_near({high[0], mean[0]}, {3, 2}, 1e-15));
  EXPECT_TRUE(throws<ArgumentError>([&] { predictor.field("loc"); }, {"\"loc\"", R"("high", "low")"}));
}

}  // namespace
}  // namespace mixden::test
