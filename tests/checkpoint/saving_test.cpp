#include <rapidcheck.h>

#include <cmath>

#include "support/checks.hpp"
#include "support/files.hpp"
#include "support/models.hpp"

namespace mixden::test {
namespace {

using Paths = std::vector<std::string>;

class Saving : public ::testing::Test {
 protected:
  Model reloaded(const Module& module) const {
    save(file, module);
    return load(file);
  }

  Folder folder;
  std::string file = folder / "m.h5";
  const Forked data{40};
};

TEST_F(Saving, ALayerSharedWithASubModelIsStoredOnceAndStaysTied) {
  const Dense shared(10, tanh, {.name = "shared"});
  const Sequential inner({Input(10), shared}, {.name = "inner"});
  Model loaded = reloaded(Sequential{Input(10), shared, inner});
  EXPECT_EQ(loaded.parameter_count(), 110);
  const std::vector<double> before = weights_of(loaded);
  fit(loaded, Rows(data.x, 10), Rows(data.y, 10), {.epochs = 2, .loss = losses::squared_error()});
  EXPECT_NE(weights_of(loaded), before);
  EXPECT_EQ(weights_of(loaded.part("inner")), weights_of(loaded));
  EXPECT_EQ(reloaded(loaded).parameter_count(), 110);
}

TEST_F(Saving, APartOutlivesItsModelAndSavesAlone) {
  const Sequential inner({Input(1), Dense(3)}, {.name = "inner"});
  const Model part = reloaded(Sequential{Input(1), inner, Dense(1)}).part("inner");
  EXPECT_EQ(reloaded(part).run(data.x).tensor().values(), inner.run(data.x).tensor().values());
}

TEST_F(Saving, FourThousandLayersRoundTrip) {
  std::vector<Sequential::Step> steps{Input(1)};
  for (int k = 0; k < 4000; ++k)
    steps.emplace_back(
        Dense(1, linear, {.kernel_initializer = initializers::ones(), .bias_initializer = initializers::normal(1)}));
  const Sequential model(steps);
  const Model loaded = reloaded(model);
  EXPECT_EQ(loaded.parameter_count(), 8000);
  EXPECT_EQ(loaded.run(data.x).tensor().values(), model.run(data.x).tensor().values());
}

TEST_F(Saving, TheLoadedModelAppliesItsStandardisation) {
  const Model loaded = reloaded(Sequential{Input(1, float64), Standardize({{100}, {10}})});
  EXPECT_EQ(loaded.run(std::vector<double>{100, 125}).tensor().values(), (std::vector{0.0, 2.5}));
}

TEST_F(Saving, LoadKeepsWhatIsFrozenAndRestoreLeavesItToTheProgram) {
  Model model = small_model();
  model.parameter("hidden/kernel").freeze();
  fit(model, data.x, data.y, {.epochs = 1});
  EXPECT_FALSE(reloaded(model).parameter("hidden/kernel").is_trainable());
  Model thawed = small_model();
  restore(file, thawed);
  EXPECT_TRUE(thawed.parameter("hidden/kernel").is_trainable());
  EXPECT_EQ(thawed.log_prob(data.x, data.y).values(), model.log_prob(data.x, data.y).values());
}

TEST_F(Saving, WeightsAloneRestoreButDoNotLoad) {
  Model model = small_model();
  fit(model, data.x, data.y, {.epochs = 1});
  save_weights(file, model);
  Model other = small_model();
  EXPECT_EQ(restore(file, other).restored,
            (Paths{"model/head/bias", "model/head/kernel", "model/hidden/bias", "model/hidden/kernel"}));
  EXPECT_EQ(weights_of(other), weights_of(model));
  EXPECT_FALSE(optimizer_of(other));
  EXPECT_TRUE(throws<FileError>([&] { load(file); }, {file, "weights only", "restore"}));
}

TEST_F(Saving, ForgettingTrainingLeavesTheFileOfAnUntrainedModel) {
  Model model = small_model();
  // Weights that were assigned, as against drawn, are not given new units by a fit.
  for (auto [path, parameter] : model.parameters()) parameter.assign(parameter.values());
  save(file, model);
  const std::string untrained = read_file(file);
  fit(model, data.x, data.y, {.epochs = 1, .optimizer = Adam(0)});
  model.forget_training();
  save(file, model);
  EXPECT_TRUE(read_file(file) == untrained);
}

class Restoring : public Saving {
 protected:
  Restoring() { save(file, source); }

  const Sequential source{Input(1), Dense(2), Dense(3), Dense(4, linear, {.name = "out"})};
  Sequential target{{Input(1), Dense(2), Dense(3, linear, {.name = "hidden"}), Dense(5, linear, {.name = "out"})},
                    {.seed = 9}};
};

TEST_F(Restoring, EveryDifferenceIsListedAndNothingChanges) {
  const std::vector<double> before = weights_of(target);
  EXPECT_TRUE(throws<FileError>([&] { restore(file, target); },
                                {"not in the file: model/hidden/kernel", "not in the program: model/dense_1/kernel",
                                 "model/out/kernel: float32[3, 4] in the file, float32[3, 5] in the program"}));
  EXPECT_EQ(weights_of(target), before);
}

TEST_F(Restoring, APartialRestoreReportsWhatItDid) {
  const std::vector<double> out = target.parameter("out/kernel").values();
  const RestoreReport report = restore(file, target, {.partial = true});
  EXPECT_EQ(report.restored, (Paths{"model/dense/bias", "model/dense/kernel"}));
  EXPECT_EQ(report.missing, (Paths{"model/hidden/bias", "model/hidden/kernel"}));
  EXPECT_EQ(report.extra, (Paths{"model/dense_1/bias", "model/dense_1/kernel"}));
  EXPECT_EQ(report.mismatched.size(), 2);
  EXPECT_TRUE(contains(to_string(report), {"restored 2 entries", "different: model/out/bias"}));
  EXPECT_EQ(target.parameter("dense/kernel").values(), source.parameter("dense/kernel").values());
  EXPECT_EQ(target.parameter("out/kernel").values(), out);
}

TEST_F(Restoring, PathsCanBeRenamed) {
  const RestoreReport report = restore(file, target, {.partial = true, .rename = {{"model/dense_1", "model/hidden"}}});
  EXPECT_TRUE(report.missing.empty() && report.extra.empty());
  EXPECT_EQ(target.parameter("hidden/kernel").values(), source.parameter("dense_1/kernel").values());
  EXPECT_TRUE(throws([&] { restore(file, target, {.partial = true, .rename = {{"model/dens", "model/hidden"}}}); },
                     {"\"model/dens\"", "no such path"}));
  EXPECT_TRUE(throws([&] { restore(file, target, {.partial = true, .rename = {{"model/dense_1", "hidden"}}}); },
                     {"\"hidden\"", "no such path"}));
}

TEST_F(Saving, ATieMustBeOnBothSides) {
  const Dense shared(1, linear, {.name = "a"});
  const auto build = [&](const Dense& second) { return Sequential{Input(1), shared, Sequential{Input(1), second}}; };
  Model tied = build(shared);
  Model apart = build(Dense(1, linear, {.name = "a"}));
  save(file, tied);
  EXPECT_TRUE(throws<FileError>([&] { restore(file, apart); }, {"tied to model/a/kernel in the file"}));
  save(file, apart);
  EXPECT_TRUE(throws<FileError>([&] { restore(file, tied); }, {"not in the program: model/sequential/a/kernel"}));
}

/// Random networks that end in random distributions.
class RandomModel {
 public:
  explicit RandomModel(std::uint64_t seed) : generator_{seed} {}

  Model build() {
    const Tensor x = Input(width, pick(2) == 0 ? float32 : float64);
    return {x, distribution(network(x, 3), 3), {.seed = generator_.next()}};
  }

  static constexpr int width = 3;

 private:
  int pick(int count) { return static_cast<int>(generator_.below(count)); }

  Tensor network(const Tensor& x, int depth) {
    const std::array<Activation, 5> activations{tanh, elu, gelu, silu, softplus};
    switch (pick(depth == 0 ? 4 : 8)) {
      case 0:
        return layers_.emplace_back(Dense(width, activations[pick(5)], {.kernel_penalty = {.l2 = 0.01 * pick(2)}}))(x);
      case 1:
        return layers_.empty() ? x : layers_[pick(static_cast<int>(layers_.size()))](x).tensor();
      case 2:
        return layers_.emplace_back(LayerNorm())(x);
      case 3:
        return Dropout(0.3)(x);
      case 4:
        return network(network(x, depth - 1), depth - 1);
      case 5:
        return Dense(width)(Concatenate()(x, network(x, depth - 1)));
      default: {
        const Tensor inner = Input(width, x.dtype());
        return layers_.emplace_back(Model(inner, network(inner, depth - 1)))(x);
      }
    }
  }

  Head head(int depth) {
    switch (pick(depth == 0 ? 2 : 4)) {
      case 0:
        return heads::normal(0.1);
      case 1:
        return heads::multivariate_normal(1 + pick(3), 0.1);
      case 2:
        return heads::independent(1 + pick(2), head(depth - 1));
      default:
        return heads::mixture(1 + pick(3), head(depth - 1));
    }
  }

  Distribution distribution(const Tensor& h, int depth) {
    switch (pick(depth == 0 ? 2 : 5)) {
      case 0:
        return DistributionLayer(head(depth))(h);
      case 1:
        return DistributionLayer(heads::categorical(3))(h);
      case 2:
        return Affine(DistributionLayer(head(depth - 1))(h), 1e9, 0.1 + pick(9));
      case 3:
        return Blockwise({distribution(h, depth - 1), distribution(h, depth - 1)});
      default:
        return JointSequential({DistributionLayer(head(0))(h), [&](const std::vector<Tensor>& earlier) {
                                  return distribution(network(h + tanh(sum_all(earlier[0])), 0), depth - 1);
                                }});
    }
  }

  Generator generator_;
  std::vector<Layer> layers_;
};

TEST_F(Saving, RandomNestingsOfLayersAndDistributionsRoundTripExactly) {
  const auto property = [&] {
    Model model = RandomModel(*rc::gen::resize(100, rc::gen::arbitrary<std::uint32_t>())).build();
    const Rows x(data.x.data(), 9, RandomModel::width, RandomModel::width, 1);
    Generator generator{1};
    const Tensor y = model.predict(x).sample(generator);
    fit(model, x, y, {.epochs = 1, .batch_size = 4});

    Model loaded = reloaded(model);
    RC_ASSERT(paths_of(loaded) == paths_of(model));
    RC_ASSERT(loaded.summary() == model.summary());
    generator = {};
    Generator same;
    RC_ASSERT(loaded.predict(x).sample(generator).values() == model.predict(x).sample(same).values());
    RC_ASSERT(loaded.log_prob(x, y).values() == model.log_prob(x, y).values());

    fit(model, x, y, {.epochs = 2, .batch_size = 4, .resume = true});
    fit(loaded, x, y, {.epochs = 2, .batch_size = 4, .resume = true});
    save(file, model);
    save(folder / "again.h5", loaded);
    RC_ASSERT(read_file(file) == read_file(folder / "again.h5"));
  };
  rc::detail::TestParams seeded;
  seeded.seed = 1;
  seeded.maxSuccess = 60;
  const rc::detail::TestResult result = rc::detail::checkTestable(property, rc::detail::TestMetadata(), seeded);
  std::ostringstream message;
  rc::detail::printResultMessage(result, message);
  EXPECT_TRUE(result.is<rc::detail::SuccessResult>()) << message.str();
}

}  // namespace
}  // namespace mixden::test
