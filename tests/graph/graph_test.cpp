#include <fmt/core.h>

#include <cmath>
#include <functional>

#include "core/shapes.hpp"
#include "graph/gradient.hpp"
#include "graph/graph_json.hpp"
#include "graph/operations/interpolate.hpp"
#include "graph/simplify.hpp"
#include "mixden/operations.hpp"
#include "runtime/program.hpp"
#include "support/checks.hpp"

namespace mixden::detail {
namespace {

using test::all_near;
using test::throws;
using Values = std::vector<double>;
using Arguments = const std::vector<Tensor>&;

struct Case {
  std::string name;
  std::vector<Shape> shapes;
  std::function<Tensor(Arguments)> function;
};

Case unary(const std::string& name, Tensor (*function)(const Tensor&), double shift = -1.1) {
  return {name, {{2, 3}}, [=](Arguments x) { return function(x[0] + shift); }};
}

Case mapped(Map map) {
  return {std::string(name_of(map)), {{3}}, [=](Arguments x) { return make_map(map, {x[0]}); }};
}

// Arguments lie between 0.2 and 2.
std::vector<Case> cases() {
  std::vector<Case> all{unary("abs", abs),
                        unary("floor", floor),
                        unary("square", square),
                        unary("sqrt", sqrt, 0),
                        unary("exp", exp),
                        unary("expm1", expm1),
                        unary("log", log, 0),
                        unary("log1p", log1p, -0.5),
                        unary("sin", sin),
                        unary("cos", cos),
                        unary("erfc", erfc),
                        unary("lgamma", lgamma, 0),
                        unary("relu", relu),
                        unary("leaky_relu", leaky_relu),
                        unary("elu", elu),
                        unary("selu", selu),
                        unary("gelu", gelu),
                        unary("silu", silu),
                        unary("tanh", tanh),
                        unary("sigmoid", sigmoid),
                        unary("softplus", softplus),
                        unary("softmax", softmax),
                        unary("log_softmax", log_softmax),
                        unary("sum_all", sum_all),
                        unary("flatten", flatten),
                        mapped(Map::negate),
                        mapped(Map::erfcx),
                        mapped(Map::log1pmx),
                        mapped(Map::stirling),
                        {"add", {{2, 3}, {3}}, [](Arguments x) { return x[0] + x[1]; }},
                        {"subtract", {{2, 1}, {3}}, [](Arguments x) { return x[0] - x[1]; }},
                        {"multiply", {{}, {2, 3}}, [](Arguments x) { return x[0] * x[1] * x[1]; }},
                        {"divide", {{3}, {2, 1}}, [](Arguments x) { return x[0] / x[1]; }},
                        {"pow", {{3}, {3}}, [](Arguments x) { return pow(x[0], x[1]); }},
                        {"maximum", {{3}, {2, 3}}, [](Arguments x) { return maximum(x[0], x[1]); }},
                        {"minimum", {{3}, {2, 3}}, [](Arguments x) { return minimum(x[0], x[1]); }},
                        {"where", {{3}, {3}}, [](Arguments x) { return where(x[0] > 1.0, log(x[0] - 1.0), x[1]); }},
                        {"where over NaN",
                         {{3}},
                         [](Arguments x) { return where(x[0] > 1.0, softplus(tanh(sigmoid(sqrt(x[0] - 1.0)))), 0.0); }},
                        {"broadcast_to", {{3, 1}}, [](Arguments x) { return broadcast_to(x[0], {2, 3, 4}); }},
                        {"move_axis", {{2, 3, 2}}, [](Arguments x) { return move_axis(x[0], 0, -1); }},
                        {"gather", {{3, 2}}, [](Arguments x) { return gather(x[0], {2, 0, 2, -1}, 0); }},
                        {"slices", {{2, 5}}, [](Arguments x) { return slice(x[0], 1, 4) * select(x[0][1], 2); }},
                        {"concatenate", {{2, 3}, {1}}, [](Arguments x) { return concatenate({x[0], x[1], x[0]}); }},
                        {"stack", {{2}, {}}, [](Arguments x) { return stack({x[0], x[1]}, 0); }},
                        {"matmul", {{3}, {3, 5}}, [](Arguments x) { return matmul(x[0], x[1]); }},
                        {"matmul of a matrix", {{2, 3}, {3, 2}}, [](Arguments x) { return matmul(x[0], x[1]); }},
                        {"batched matmul", {{2, 4, 3}, {2, 3, 5}}, [](Arguments x) { return matmul(x[0], x[1]); }},
                        {"broadcast matmul", {{3}, {2, 3, 2}}, [](Arguments x) { return matmul(x[0], x[1]); }},
                        {"batched dense", {{3, 2, 3}, {3, 3, 4}, {3, 1, 4}}, [](Arguments x) {
                           return tanh(matmul(x[0] - 1.1, x[1]) + x[2]);
                         }}};
  const Tensor knots = Tensor::shared({2, 4}, {0.3, 0.7, 1.4, 1.9, 0.8, 1.5, 1.5, 1.5});
  all.push_back({"interpolate", {{2}, {2, 4, 4}}, [=](Arguments x) { return interpolate(x[0], knots, x[1]); }});
  all.push_back({"dense on data and more", {{3}, {2}, {7, 4}}, [](Arguments x) {
                   return matmul(concatenate({x[0], floor(x[1] + 0.1), x[1]}), x[2]);
                 }});
  for (const int axis : {0, -1}) {
    for (const auto reduce : {sum, mean, max, logsumexp}) {
      all.push_back({"a reduction", {{3, 4}}, [=](Arguments x) { return reduce(x[0], axis); }});
    }
  }
  for (const auto activation : {linear, relu, elu, tanh, sigmoid, softplus, silu}) {
    all.push_back(
        {"dense", {{2, 3}, {3, 4}, {4}}, [=](Arguments x) { return activation(matmul(x[0] - 1.5, x[1]) + x[2]); }});
  }
  return all;
}

/// One case with some arguments per-row and the others parameters.
class Trial {
 public:
  static constexpr std::size_t rows = 5;

  Trial(const Case& tried, unsigned shared, DType dtype) : tried_(tried), shared_(shared), dtype_(dtype) {
    Generator generator{shared};
    for (std::size_t k = 0; k < tried.shapes.size(); ++k) {
      Values& values = values_.emplace_back(size_of(tried.shapes[k]) * (is_shared(k) ? 1 : rows));
      for (double& value : values) value = static_cast<float>(0.2 + 1.8 * generator.uniform());
    }
  }

  /// The executor's value and gradients against the interpreter's value and its differences.
  void check(bool fusion) {
    std::vector<Tensor> sources = arguments();
    for (std::size_t k = 0; k < sources.size(); ++k) {
      sources[k] = is_shared(k) ? Parameter(sources[k], dtype_) : defer(cast(sources[k], dtype_));
    }
    const Tensor output = simplify({tried_.function(sources)}, {true, fusion})[0];
    const std::vector<Tensor> slopes = gradients(sum_rows(with_rows(weigh(output))), sources);
    EXPECT_TRUE(
        all_near(run(output, sources), tried_.function(arguments()).values(), dtype_ == float32 ? 1e-5 : 1e-13));
    for (std::size_t k = 0; k < sources.size(); ++k) {
      Values expected;
      for (double& value : values_[k]) expected.push_back(difference(value));
      const Values actual = slopes[k].defined() ? run(slopes[k], sources) : Values(expected.size());
      EXPECT_TRUE(all_near(actual, expected, dtype_ == float32 ? 1e-4 : 1e-6)) << "argument " << k;
    }
  }

 private:
  bool is_shared(std::size_t k) const { return ((shared_ >> k) & 1U) != 0; }

  static Values run(const Tensor& output, std::vector<Tensor> sources) {
    sources.push_back(output);
    return compute(sources).back().values();
  }

  static Tensor weigh(const Tensor& y) {
    Values weights(y.size());
    for (std::size_t i = 0; i < weights.size(); ++i) weights[i] = std::cos(static_cast<double>(i));
    return sum_all(y * Tensor::shared(y.shape(), weights));
  }

  std::vector<Tensor> arguments() const {
    std::vector<Tensor> result;
    for (std::size_t k = 0; k < values_.size(); ++k) {
      const Shape& shape = tried_.shapes[k];
      result.push_back(is_shared(k) ? Tensor::shared(shape, values_[k])
                                    : Tensor::per_row(Rows(values_[k], size_of(shape)), shape));
    }
    return result;
  }

  double difference(double& value) {
    constexpr double step = 1e-6;
    const double middle = value;
    double total = 0;
    for (const double sign : {-1, 1}) {
      value = middle + sign * step;
      for (const double term : weigh(tried_.function(arguments())).values()) total += sign * term;
    }
    value = middle;
    return total / (2 * step);
  }

  const Case& tried_;
  unsigned shared_;
  DType dtype_;
  std::vector<Values> values_;
};

TEST(Gradients, AgreeWithDifferencesForPerRowAndSharedArguments) {
  for (const Case& tried : cases()) {
    for (unsigned shared = 0; shared < 1U << tried.shapes.size(); ++shared) {
      for (const DType dtype : {float32, float64}) {
        SCOPED_TRACE(fmt::format("{}, shared arguments {:b}, {}", tried.name, shared, to_string(dtype)));
        for (const bool fusion : {false, true}) Trial(tried, shared, dtype).check(fusion);
      }
    }
  }
}

Tensor slope_of(const Tensor& y, const Tensor& x, bool training = true) {
  return gradients(sum_rows(simplify({with_rows(sum_all(y))}, {training})[0]), {x})[0];
}

TEST(Gradients, StopRefuseAndCrossPrecisions) {
  const Parameter w(Tensor(3.0));
  EXPECT_EQ(compute({slope_of(w * stop_gradient(w), w)})[0].item(), 3);
  EXPECT_EQ(compute({slope_of(square(cast(w, float64)), w)})[0].item(), 6);
  EXPECT_TRUE(throws([&] { slope_of(refuse_gradient(w, "it jumps"), w); }, {"no gradient", "it jumps"}));
  EXPECT_TRUE(throws([&] { slope_of(digamma(w), w); }, {"digamma has no gradient"}));
}

TEST(WhenTraining, ChoosesABranchOfEveryKind) {
  const Parameter w(Tensor(3.0));
  const Tensor x = defer(Tensor::per_row(Values{5}, {}));
  for (const auto& [branch, value] : {std::pair<Tensor, double>{1.0, 1}, {w, 3}, {x, 5}}) {
    for (const auto& [other, other_value] : {std::pair<Tensor, double>{2.0, 2}, {w * 2.0, 6}, {x * 2.0, 10}}) {
      const Tensor choice = when_training(branch, other);
      EXPECT_EQ(compute(simplify({choice}, {.training = true}))[0].item(), value);
      EXPECT_EQ(compute({choice})[0].item(), other_value);
    }
  }
}

TEST(Operations, FollowNumpy) {
  const Tensor x = Tensor::shared({2, 3}, {1, 2, 3, 4, 5, 6});
  EXPECT_EQ(sum(x, 0).values(), (Values{5, 7, 9}));
  EXPECT_EQ(max(x).values(), (Values{3, 6}));
  EXPECT_EQ(move_axis(x, 0, 1).values(), (Values{1, 4, 2, 5, 3, 6}));
  EXPECT_EQ(gather(x, {2, 0}).values(), (Values{3, 1, 6, 4}));
  EXPECT_EQ(concatenate({x, Tensor::shared({1, 1}, {9})}, 0).values(), (Values{1, 2, 3, 4, 5, 6, 9, 9, 9}));
  EXPECT_EQ(stack({x[0], 0.0}).values(), (Values{1, 0, 2, 0, 3, 0}));
  EXPECT_EQ(matmul(Tensor{1, 10}, x).values(), (Values{41, 52, 63}));
  EXPECT_EQ(logsumexp(Tensor{-INFINITY, -INFINITY}).item(), -INFINITY);
  EXPECT_NEAR(logsumexp(Tensor{1000, 1000}).item(), 1000 + std::log(2), 1e-12);
}

TEST(Operations, NameWhatDoesNotFit) {
  EXPECT_TRUE(throws<ShapeError>([] { Input(2) + Input(3); }, {"add", "[2]", "[3]"}));
  EXPECT_TRUE(throws<ShapeError>([] { reshape(Input(6), {4, -1}); }, {"[6]", "[4, -1]"}));
  EXPECT_TRUE(throws<ShapeError>([] { Tensor::per_row(Values(2)) + Tensor::per_row(Values(3)); }, {"2 and 3 rows"}));
  EXPECT_TRUE(throws([] { Input(1).values(); }, {"traced"}));
}

TEST(SavedGraphs, ComputeTheSameBits) {
  const Values data{0.3, 0.9, 1.7, 0.4, 1.2, 1.9, 0.8, 0.6, 1.1, 1.4, 0.5, 1.6, 0.7, 1.3, 1.8};
  for (const Case& tried : cases()) {
    Values row;
    for (const Shape& shape : tried.shapes) {
      while (std::ssize(row) < size_of(shape)) row.push_back(data[row.size() % data.size()]);
    }
    std::vector<Tensor> inputs;
    std::vector<Feed> feeds;
    for (const Shape& shape : tried.shapes) {
      inputs.push_back(Input(shape));
      feeds.push_back({Rows(row.data(), 1, size_of(shape), 0, 1)});
    }
    const Tensor output = tried.function(inputs);
    GraphWriter writer({});
    const Json input_positions = writer.add(inputs);
    const Json output_position = writer.add({output});
    const std::vector<Tensor> graph = read_graph(parse_json(dump_json(writer.nodes()), "the graph"), {});
    const Program loaded(tensors_at(graph, input_positions, ""), tensors_at(graph, output_position, ""), {});
    EXPECT_EQ(loaded({feeds, 1})[0].values(), Program(inputs, {output}, {})({feeds, 1})[0].values()) << tried.name;
  }
}

TEST(Tensor, PrintsItsTypeAndItsFirstAndLastValues) {
  EXPECT_EQ(to_string(Tensor(0.5)), "float64[]: 0.5");
  EXPECT_EQ(to_string(Tensor{1, 2, 3, 4, 5, 6, 7, 8, 9}), "float64[9]: [1, 2, 3, ..., 7, 8, 9]");
  EXPECT_EQ(to_string(Tensor::per_row(Rows(std::vector{1.0F, 2.0F, 3.0F, 4.0F}, 2))),
            "2 row(s) of float32[2]: [1, 2]; [3, 4]");
  EXPECT_EQ(to_string(Input(3)), "traced float32[3]");
  EXPECT_EQ(to_string(Tensor()), "empty tensor");
}

}  // namespace
}  // namespace mixden::detail
