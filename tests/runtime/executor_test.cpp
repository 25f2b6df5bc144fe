#include "runtime/executor.hpp"

#include <tbb/global_control.h>

#include <algorithm>
#include <cmath>

#include "graph/gradient.hpp"
#include "graph/node.hpp"
#include "graph/plan.hpp"
#include "graph/simplify.hpp"
#include "kernels/sparse_products.hpp"
#include "mixden/heads.hpp"
#include "mixden/layers.hpp"
#include "mixden/operations.hpp"
#include "runtime/program.hpp"
#include "support/checks.hpp"

namespace mixden::detail {
namespace {

using test::all_near;
using test::throws;
using Values = std::vector<double>;

Values noise(std::size_t count, double scale = 1) {
  Generator generator{count};
  Values values(count);
  for (double& value : values) value = scale * generator.normal();
  return values;
}

/// Two dense layers and a mixture, with widths that fill no vector.
struct Network {
  explicit Network(DType dtype) : x(Input(7, dtype)), y(Input(Shape{}, dtype)) {
    for (const Shape& shape : {Shape{7, 67}, {67}, {67, 15}, {15}}) {
      weights.push_back(Parameter(Tensor::shared(shape, noise(size_of(shape), 0.1)), dtype));
    }
  }

  Tensor log_prob(const Tensor& features, const Tensor& target) const {
    const Tensor hidden = elu(matmul(features, weights[0]) + weights[1]);
    return heads::mixture(5, heads::normal()).build(matmul(hidden, weights[2]) + weights[3]).log_prob(target);
  }

  /// The loss under input noise, and all its gradients.
  Values step(std::size_t rows, int threads, bool fusion) const {
    const Tensor terms = log_prob(x + 0.1 * random_normal({7}, x.dtype()), y) / static_cast<double>(rows);
    const Tensor loss = sum_rows(simplify({terms}, {true, fusion})[0]);
    std::vector<Tensor> outputs = gradients(loss, weights);
    outputs.push_back(loss);
    const Values features = noise(rows * 7);
    const Values targets = noise(rows);
    const std::vector<Feed> feeds{{Rows(features, 7)}, {targets}};
    const auto executor = Executor::create({x, y}, outputs, {.threads = threads});
    // The second run shows that nothing is left over from the first.
    executor->run({feeds, rows, nullptr, 1});
    executor->run({feeds, rows, nullptr, 2});
    Values result;
    for (std::size_t k = 0; k < outputs.size(); ++k) {
      for (int i = 0; i < outputs[k].size(); ++i) result.push_back(read(x.dtype(), executor->shared_output(k), i));
    }
    return result;
  }

  Tensor x;
  Tensor y;
  std::vector<Tensor> weights;
};

TEST(Executor, AgreesWithTheInterpreterAndTreatsRowsAlike) {
  const Values features = noise(1000 * 7);
  const Values targets = noise(1000);
  const std::vector<Feed> feeds{{Rows(features, 7)}, {targets}};
  for (const DType dtype : {float32, float64}) {
    const Network network(dtype);
    const Values expected = network.log_prob(Tensor::per_row(feeds[0].table), Tensor::per_row(targets, {})).values();
    const Program program({network.x, network.y}, {network.log_prob(network.x, network.y)}, {});
    const Values all = program({feeds, 1000})[0].values();
    EXPECT_TRUE(all_near(all, expected, dtype == float32 ? 1e-5 : 1e-13));
    for (const std::size_t rows : {0, 1, 2, 3, 17, 64, 65, 129}) {
      EXPECT_EQ(program({feeds, rows})[0].values(), Values(all.begin(), all.begin() + rows));
    }
    const std::vector<std::size_t> order{999, 0, 999};
    EXPECT_EQ(program({feeds, 3, order.data()})[0].values(), (Values{all[999], all[0], all[999]}));
  }
}

/// Lets a small machine cut batches as a large one would.
tbb::global_control many_threads() { return {tbb::global_control::max_allowed_parallelism, 16}; }

TEST(Executor, GivesTheSameBitsOnAnyNumberOfThreads) {
  const tbb::global_control allowance = many_threads();
  for (const DType dtype : {float32, float64}) {
    const Network network(dtype);
    for (const std::size_t rows : {33, 2500, 20011}) {
      const Values expected = network.step(rows, 1, true);
      for (const int threads : {2, 7, 16}) EXPECT_EQ(network.step(rows, threads, true), expected);
    }
  }
}

TEST(Executor, SumsALargeKernelsGradientInBlocksWithTheSameBits) {
  const tbb::global_control allowance = many_threads();
  constexpr int inputs = 610;
  constexpr int outputs = 269;
  const Tensor x = Input(inputs);
  const Tensor y = Input(outputs);
  const Parameter kernel(Tensor::shared({inputs, outputs}, Values(inputs * outputs)), float32);
  const std::vector<Tensor> slope = gradients(sum_rows(simplify({sum(matmul(relu(x), kernel) * y)}, {})[0]), {kernel});
  ASSERT_EQ(std::ranges::count_if(lower({x, y}, slope).instructions, &Instruction::is_large_sum), 1);
  const Values features = noise(330 * inputs);
  const Values targets = noise(330 * outputs);
  const std::vector<Feed> feeds{{Rows(features, inputs)}, {Rows(targets, outputs)}};
  const Program alone({x, y}, slope, {.threads = 1});
  for (const std::size_t rows : {330, 40, 0, 129}) {
    const Values sums = alone({feeds, rows})[0].values();
    for (int at = 0; at < inputs * outputs; at += 97) {
      double expected = 0;
      for (std::size_t r = 0; r < rows; ++r)
        expected += std::max(features[r * inputs + at / outputs], 0.0) * targets[r * outputs + at % outputs];
      ASSERT_NEAR(sums[at], expected, 1e-4) << rows << " rows, at " << at;
    }
    for (const int threads : {3, 16})
      EXPECT_EQ(Program({x, y}, slope, {.threads = threads})({feeds, rows})[0].values(), sums);
  }
}

TEST(Executor, SiluAndDropoutTakeOnePassAndKeepTheirValuesAndGradients) {
  const Tensor x = Input(7, float64);
  const Parameter kernel(Tensor::shared({7, 7}, noise(49)), float64);
  const Tensor y = Dropout(0.1)(matmul(Dropout(0.3)(silu(matmul(x, kernel))), kernel));
  const Values features = noise(150 * 7);
  const std::vector<Feed> feeds{{Rows(features, 7)}};
  const auto traced = [&](bool fusion) {
    const Tensor loss = sum_rows(simplify({sum(square(y))}, {true, fusion})[0]);
    return concatenate({flatten(loss), flatten(gradients(loss, {kernel})[0])});
  };
  const auto results = [&](bool fusion) {
    return Program({x}, {traced(fusion)}, {.fusion = false})({feeds, 150, nullptr, 5})[0].values();
  };
  EXPECT_TRUE(all_near(results(true), results(false), 1e-12));
  const auto count = [](const Plan& plan, Instruction::Kind kind) {
    return std::ranges::count(plan.instructions, kind, &Instruction::kind);
  };
  EXPECT_EQ(count(lower({x}, {traced(true)}), Instruction::Kind::drop), 2);
  EXPECT_EQ(count(lower({x}, {traced(true)}), Instruction::Kind::random), 0);
  EXPECT_EQ(count(lower({x}, simplify({y}, {})), Instruction::Kind::lines), 0);
}

TEST(Executor, FusionChangesOnlyRounding) {
  const Network network(float64);
  for (const std::size_t rows : {1, 70, 5000}) {
    EXPECT_TRUE(all_near(network.step(rows, 0, true), network.step(rows, 0, false), 1e-12));
  }
}

// Large batches skip the zeros of a ReLU, and few rows do not. `where` gives the same function, and is not recognised.
TEST(Executor, AReluGivesTheSameBitsWhetherOrNotItsZerosAreSkipped) {
  const Values features = noise(300 * 7);
  const std::vector<Feed> feeds{{Rows(features, 7)}};
  for (const DType dtype : {float32, float64}) {
    const Tensor x = Input(7, dtype);
    std::vector<Tensor> kernels;
    for (const Shape& shape : {Shape{7, 259}, {259, 117}, {117, 61}})
      kernels.push_back(Parameter(Tensor::shared(shape, noise(size_of(shape), 0.1)), dtype));
    kernels.push_back(Parameter(Tensor::shared({117}, noise(117, 0.2)), dtype));
    const auto network = [&](const std::function<Tensor(const Tensor&)>& activation) {
      return matmul(activation(matmul(activation(matmul(x, kernels[0])), kernels[1]) + kernels[3]), kernels[2]);
    };
    const auto slopes = [&](const Tensor& y) {
      const Tensor loss = sum_rows(simplify({sum(square(y))}, {true, true})[0]);
      std::vector<Tensor> all = gradients(loss, kernels);
      for (Tensor& slope : all) slope = flatten(slope);
      return Program({x}, {concatenate(all)}, {})({feeds, 300})[0].values();
    };
    const Tensor plain = network([](const Tensor& h) { return where(h > 0.0, h, 0.0); });
    EXPECT_TRUE(all_near(slopes(network(relu)), slopes(plain), dtype == float32 ? 1e-4 : 1e-12));
    const Program program({x}, {network(relu)}, {});
    const Values all = program({feeds, 300})[0].values();
    EXPECT_EQ(all, Program({x}, {plain}, {})({feeds, 300})[0].values());
    EXPECT_EQ(program({feeds, 20})[0].values(), Values(all.begin(), all.begin() + 20 * 61));
  }
}

TEST(Executor, EveryLargeProductAfterAReluSkipsItsZeros) {
  if (!sparse_products(float32)) GTEST_SKIP() << "that needs AVX2";
  const Tensor x = Input(64);
  std::vector<Tensor> weights;
  for (const Shape& shape : {Shape{64, 256}, {256, 256}, {256}})
    weights.push_back(Parameter(Tensor::shared(shape, noise(size_of(shape)))));
  const Tensor y = relu(matmul(relu(matmul(x, weights[0])), weights[1]) + weights[2]);
  const Plan plan = lower({x}, gradients(sum_rows(simplify({sum(y)}, {true, true})[0]), weights));
  // The second layer's own product, that of its input's gradient, and that of its weights'.
  EXPECT_EQ(std::ranges::count_if(plan.instructions, [](const Instruction& each) { return each.sparse != nullptr; }),
            3);
}

TEST(Executor, SumsEveryRowOnceAcrossShards) {
  constexpr std::size_t rows = 400001;
  Values data(rows);
  for (std::size_t i = 0; i < rows; ++i) data[i] = static_cast<double>(i);
  const Tensor x = defer(Tensor::per_row(data)) * Tensor{1, 2, 3};
  EXPECT_EQ(compute({sum_rows(x)})[0].values(), (Values{80000200000, 160000400000, 240000600000}));
}

TEST(Executor, NamesThePlaceOfBadData) {
  const Tensor x = Input(2);
  const Program program({x}, {exp(x)}, {});
  Values data(400);
  const std::vector<Feed> feeds{{Rows(data, 2), "the features"}};
  data[2 * 130 + 1] = NAN;
  EXPECT_TRUE(throws<DataError>([&] { program({feeds, 200}); }, {"the features", "NaN", "row 130, column 1"}));
  data[2] = 1e300;
  EXPECT_TRUE(throws<DataError>([&] { program({feeds, 200}); }, {"row 1, column 0", "too large for float32"}));
}

TEST(Executor, DrawsIndependentNoise) {
  const Tensor z = concatenate({random_normal({2}), random_normal({1})});
  constexpr double count = 100000;
  const Tensor products = sum_rows(cast(expand_dims(z, -1) * z, float64) / count);
  EXPECT_TRUE(all_near(compute({products}, {.count = 100000})[0].values(), {1, 0, 0, 0, 1, 0, 0, 0, 1},
                       5 * std::sqrt(2 / count)));
}

}  // namespace
}  // namespace mixden::detail
