// Every rank of an mpirun runs these tests. What one process alone computes is the expected result.
#include <gtest/gtest.h>
#include <mpi.h>

#include <algorithm>

#include "mixden/mpi.hpp"
#include "support/checks.hpp"
#include "support/files.hpp"
#include "support/models.hpp"

namespace mixden::test {
namespace {

constexpr double rounding = 1e-12;

Model network(std::uint64_t seed = 0) {
  return Sequential({Input(1, float64), Dense(6, elu, {.kernel_penalty = {.l2 = 0.01}}), Dropout(0.2),
                     DistributionLayer(heads::mixture(2, heads::normal()))},
                    {.seed = seed});
}

class OneBlock final : public RowSource {
 public:
  explicit OneBlock(RowBlock block) : block_(std::move(block)) {}
  std::optional<RowBlock> next() override { return std::exchange(block_, std::nullopt); }

 private:
  std::optional<RowBlock> block_;
};

class Ranks : public ::testing::Test {
 protected:
  /// The shares grow with the rank, and that of rank 0 is empty if there are three.
  Rows uneven(const Rows& all) const {
    const auto start = [&](int rank) -> std::size_t {
      const int empty = cluster.size() > 2 ? 1 : 0;
      const int step = std::max(rank - empty, 0);
      return all.rows() * step * step / ((cluster.size() - empty) * (cluster.size() - empty));
    };
    return all.subrows(start(cluster.rank()), start(cluster.rank() + 1) - start(cluster.rank()));
  }

  /// Plain gradient descent, since Adam would hide a gradient of the wrong size.
  static FitOptions options() { return {.epochs = 2, .batch_size = 20, .optimizer = SGD(0.05), .progress = false}; }

  bool is_last() const { return cluster.rank() == cluster.size() - 1; }

  static void expect_alike(const Model& model, const Model& alone) {
    EXPECT_TRUE(all_near(weights_of(model), weights_of(alone), rounding));
    for (const auto& [name, values] : history_of(alone).series)
      EXPECT_TRUE(all_near(history_of(model)[name], values, rounding)) << name;
  }

  MpiCluster cluster;
  Forked data{101};
  Folder own_folder;
  std::string shared_file = cluster.gather(own_folder / "run.h5")[0];
};

TEST_F(Ranks, FitMatchesOneProcess) {
  const Forked other(31, 2);
  std::vector<double> weights = data.x;
  for (double& weight : weights) weight += 1;
  for (const bool has_tables : {false, true}) {
    FitOptions plan = options();
    plan.validation_split = has_tables ? 0 : 0.2;
    plan.sample_weights = weights;
    if (has_tables) plan.validation = {other.x, other.y};
    Model alone = network();
    fit(alone, data.x, data.y, plan);

    plan.cluster = &cluster;
    plan.sample_weights = uneven(weights);
    if (has_tables) plan.validation = {cluster.share(other.x), cluster.share(other.y)};
    Model model = network();
    fit(model, uneven(data.x), uneven(data.y), plan);
    expect_alike(model, alone);
    EXPECT_FALSE(all_near(weights_of(model), weights_of(network()), 1e-3));
  }
}

TEST_F(Ranks, AnEnsembleTrainsFromASourceAsInOneProcess) {
  FitOptions plan = options();
  plan.validation_split = 0.2;
  plan.shuffle_bytes = std::size_t{16} * 30;
  Ensemble alone({network(1), network(2)});
  OneBlock all({data.x, data.y});
  fit(alone, all, plan);
  plan.cluster = &cluster;
  Ensemble model({network(1), network(2)});
  OneBlock share({uneven(data.x), uneven(data.y)});
  fit(model, share, plan);
  expect_alike(model, alone);
}

TEST_F(Ranks, SequencesMatchOneProcess) {
  const Rows x(data.x.data(), 25, 4, 4, 1);
  const Rows y(data.y.data(), 25, 4, 4, 1);
  const auto recurrent = [] {
    return Sequential{SequenceInput(1, {.dtype = float64}), GRU(3), Dropout(0.2), DistributionLayer(heads::normal())};
  };
  FitOptions plan = options();
  Model alone = recurrent();
  fit(alone, x, y, plan);
  plan.cluster = &cluster;
  Model model = recurrent();
  fit(model, uneven(x), uneven(y), plan);
  expect_alike(model, alone);
}

TEST_F(Ranks, AHandWrittenLoopMatchesOneProcess) {
  const auto train = [&](Cluster* ranks) {
    const Model model = network();
    const Tensor x = Input(1, float64);
    const Tensor y = Input(Shape{}, float64);
    Objective objective(model, {x, y}, -model(x).distribution().log_prob(y));
    if (ranks) objective.distribute(*ranks);
    SGD descent(0.05);
    Generator generator{7};
    std::vector<double> results;
    for (const std::size_t rows : {70, 2, 1, 13}) {
      const auto own = [&](const Rows& all) { return ranks ? uneven(all.subrows(0, rows)) : all.subrows(0, rows); };
      const Gradients gradients = objective({own(data.x), own(data.y)}, generator);
      descent.step(gradients);
      results.push_back(gradients.loss());
    }
    std::ranges::copy(weights_of(model), std::back_inserter(results));
    return results;
  };
  EXPECT_TRUE(all_near(train(&cluster), train(nullptr), rounding));
}

TEST_F(Ranks, OneRankStopsAllAndTheCheckpointResumesOnAnotherNumber) {
  FitOptions plan = options();
  Model straight = network();
  fit(straight, data.x, data.y, plan);

  plan.cluster = &cluster;
  plan.resume = true;
  plan.callbacks = {Checkpoint(own_folder / "run.h5"), CsvLogger(own_folder / "log.csv"),
                    TensorBoard(own_folder / "logs"), StopAt(is_last() ? 8 : -1)};
  Model model = network();
  fit(model, uneven(data.x), uneven(data.y), plan);
  EXPECT_EQ(std::filesystem::is_empty(own_folder.path()), cluster.rank() != 0);
  Model resumed = load(shared_file);
  cluster.gather("all have read it");
  EXPECT_EQ(optimizer_of(resumed)->steps(), 8);

  plan.cluster = nullptr;
  plan.callbacks.back() = StopAt(10);
  fit(resumed, data.x, data.y, plan);
  plan.cluster = &cluster;
  fit(resumed, cluster.share(data.x), cluster.share(data.y), plan);
  expect_alike(resumed, straight);
}

struct FailAt final : Callback {
  explicit FailAt(std::int64_t failing_step) : step(failing_step) {}
  void on_step_end(Training& training) override {
    if (training.step() == step) throw DataError("the disk is on fire");
  }

  std::int64_t step;
};

TEST_F(Ranks, AFailureOnOneRankEndsAllAndLeavesAWholeCheckpoint) {
  FitOptions plan = options();
  plan.cluster = &cluster;
  plan.callbacks = {Checkpoint(shared_file, {.every_steps = 2}), FailAt(is_last() ? 5 : -1)};
  Model model = network();
  EXPECT_TRUE(throws([&] { fit(model, uneven(data.x), uneven(data.y), plan); }, {"the disk is on fire"}));
  if (cluster.rank() == 0) {
    EXPECT_EQ(optimizer_of(load(shared_file))->steps(), 4);
  }
  EXPECT_TRUE(throws([&] { cluster.gather(""); }, {"rank ", "the disk is on fire"}));
}

TEST_F(Ranks, ABadRowOnOneRankEndsAll) {
  FitOptions plan = options();
  plan.cluster = &cluster;
  data.y.back() = NAN;
  Model model = network();
  EXPECT_TRUE(throws([&] { fit(model, uneven(data.x), uneven(data.y), plan); }, {"the target holds NaN"}));
}

TEST_F(Ranks, DifferentModelsAreRefused) {
  if (cluster.size() == 1) GTEST_SKIP();
  FitOptions plan = options();
  plan.cluster = &cluster;
  Model model = network(is_last() ? 1 : 0);
  EXPECT_TRUE(throws([&] { fit(model, uneven(data.x), uneven(data.y), plan); }, {"every rank must have the same"}));
}

TEST_F(Ranks, ARankThatLeavesOrMakesAnotherCallIsNotWaitedFor) {
  if (cluster.size() == 1) GTEST_SKIP();
  std::vector<double> values(is_last() ? 100 : 200);
  EXPECT_TRUE(throws([&] { cluster.sum(values); }, {"out of step"}));
  MpiCluster another;
  if (is_last()) return;
  EXPECT_TRUE(throws([&] { another.sum(values); }, {"ended before the others"}));
}

}  // namespace
}  // namespace mixden::test

int main(int argc, char** argv) {
  int level = 0;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &level);
  testing::InitGoogleTest(&argc, argv);
  const int status = RUN_ALL_TESTS();
  MPI_Finalize();
  return status;
}
