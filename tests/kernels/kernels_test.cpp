#include <fmt/core.h>
#include <hwy/targets.h>

#include <algorithm>
#include <boost/math/special_functions/digamma.hpp>
#include <cfloat>
#include <cmath>
#include <functional>
#include <numbers>

#include "core/buffer.hpp"
#include "distributions/families/normal.hpp"
#include "kernels/curves.hpp"
#include "kernels/gates.hpp"
#include "kernels/map.hpp"
#include "kernels/products.hpp"
#include "kernels/reductions.hpp"
#include "kernels/sources.hpp"
#include "kernels/sparse_products.hpp"
#include "kernels/updates.hpp"
#include "mixden/random.hpp"
#include "mixden/testing/checks.hpp"
#include "support/checks.hpp"

namespace mixden::detail {
namespace {

using test::all_near;
using Values = std::vector<double>;

constexpr std::array row_counts{1, 2, 3, 5, 16, 17, 37, 63, 64};

/// Runs a check in both precisions on every instruction set that the machine has.
void on_every_target(const std::function<void(DType dtype, double epsilon)>& check) {
  for (const auto target : hwy::SupportedAndGeneratedTargets()) {
    hwy::SetSupportedTargetsForTest(target);
    for (const DType dtype : {float32, float64}) {
      SCOPED_TRACE(fmt::format("{} {}", hwy::TargetName(target), to_string(dtype)));
      check(dtype, dtype == float32 ? FLT_EPSILON : DBL_EPSILON);
    }
  }
  hwy::SetSupportedTargetsForTest(0);
}

double rounded(DType dtype, double x) { return dtype == float32 ? static_cast<float>(x) : x; }

Buffer noise(DType dtype, std::size_t size, std::uint64_t seed) {
  Generator generator{seed};
  Buffer buffer(dtype, size);
  for (std::size_t i = 0; i < size; ++i) buffer.set(i, generator.normal());
  return buffer;
}

Values values_of(const Buffer& buffer) {
  Values values(buffer.size());
  for (std::size_t i = 0; i < values.size(); ++i) values[i] = buffer[i];
  return values;
}

/// One item of random lines. The lanes past the last row hold NaN, which must not reach a result.
class Item {
 public:
  Item(DType dtype, int inputs, int outputs, int rows) : memory_(noise(dtype, (inputs + outputs) * tile_rows, rows)) {
    for (int k = 0; k < inputs + outputs; ++k) {
      table_.push_back(memory_.data(k * tile_rows));
      for (int r = rows; r < tile_rows; ++r) set(k, r, NAN);
    }
    lines = {table_.data(), 1, inputs, outputs, static_cast<std::size_t>(rows)};
  }

  double operator()(int line, int row) const { return memory_[line * tile_rows + row]; }
  void set(int line, int row, double value) { memory_.set(line * tile_rows + row, value); }

  Lines lines{};

 private:
  Buffer memory_;
  std::vector<void*> table_;
};

Values run_map(Map map, DType dtype, const std::vector<Values>& arguments) {
  const std::size_t count = arguments[0].size();
  std::vector<Buffer> buffers;
  std::vector<void*> table;
  for (int k = 0; k <= arity_of(map); ++k) {
    table.push_back(buffers.emplace_back(dtype, count).data());
    for (std::size_t i = 0; k < arity_of(map) && i < count; ++i) buffers[k].set(i, arguments[k][i]);
  }
  map_kernel(map, dtype)({table.data(), 1, arity_of(map), 1, count});
  return values_of(buffers.back());
}

TEST(Maps, AgreeWithTheirPlainDefinitionsAtOrdinaryAndExtremeValues) {
  const Values points{NAN,  -INFINITY, INFINITY, 0,   -0.0,  1,   -1,   0.3,  -0.7, 2.5,   -3.25, 17,    -30,
                      88.5, 89,        -104,     200, 709.5, 711, -750, 1500, 1e10, -1e10, 1e30,  -1e30, 1e-30};
#define MIXDEN_LIST(name, arguments, ...) Map::name,
  const std::vector<Map> maps{MIXDEN_MAPS(MIXDEN_LIST)};
  on_every_target([&](DType dtype, double epsilon) {
    std::vector<Values> arguments(3);
    for (const double a : points) {
      for (const double b : points) {
        arguments[0].push_back(rounded(dtype, a));
        arguments[1].push_back(rounded(dtype, b));
        arguments[2].push_back(7);
      }
    }
    for (const Map map : maps) {
      // A slope's second argument is an output of its function.
      std::vector<Values> x = arguments;
      if (name_of(map).ends_with("_slope")) {
        const Map function = *map_named(name_of(map).substr(0, name_of(map).size() - 6));
        for (double& y : x[1]) y = rounded(dtype, evaluate(function, std::clamp(y, -2.0, 1e30), 0, 0));
      }
      const Values actual = run_map(map, dtype, x);
      for (std::size_t i = 0; i < actual.size(); ++i) {
        ASSERT_TRUE(all_near({actual[i]}, {rounded(dtype, evaluate(map, x[0][i], x[1][i], x[2][i]))}, 32 * epsilon))
            << name_of(map) << " of " << x[0][i] << ", " << x[1][i];
      }
    }
  });
}

struct Accuracy {
  Map map;
  long double (*exact)(long double);
  /// The magnitudes tried in float32, and the largest in float64.
  double least, most, most_in_float64;
  bool both_signs;
  /// In units of epsilon · max(|exact|, floor).
  double bound;
  double floor = 0;
};

// Prints the table in docs/numerics.md.
TEST(Maps, KeepTheirStatedAccuracy) {
  using L = long double;
  const std::vector<Accuracy> functions{
      {Map::exp, expl, 1e-30, 88.72, 709.78, true, 2},
      {Map::expm1, expm1l, 1e-30, 88.72, 709.78, true, 4},
      {Map::log, logl, 1e-44, 3e38, 1e308, false, 4},
      {Map::log1p, log1pl, 1e-30, 3e38, 1e308, true, 4},
      {Map::log1pmx, [](L x) { return log1pl(x) - x; }, 1e-2, 3e38, 1e308, true, 16},
      {Map::sin, sinl, 1e-30, 1e6, 1e6, true, 4, 1},
      {Map::cos, cosl, 1e-30, 1e6, 1e6, true, 4, 1},
      {Map::tanh, tanhl, 1e-30, 100, 100, true, 4},
      {Map::sigmoid, [](L x) { return 1 / (1 + expl(-x)); }, 1e-30, 100, 800, true, 4},
      {Map::softplus, [](L x) { return log1pl(expl(x)); }, 1e-30, 100, 800, true, 4},
      {Map::erfc, erfcl, 1e-30, 11, 28, true, 8},
      {Map::erfcx, [](L x) { return expl(x * x) * erfcl(x); }, 1e-30, 40, 40, false, 8},
      {Map::lgamma, lgammal, 1e-44, 1e36, 1e305, false, 32, 1},
      {Map::digamma, [](L x) { return boost::math::digamma(x); }, 1e-37, 3e38, 1e308, false, 16, 1},
      {Map::stirling, [](L x) { return lgammal(x) - ((x - 0.5L) * logl(x) - x + logl(2 * std::numbers::pi_v<L>) / 2); },
       1e-44, 100, 100, false, 32, 1}};
  for (const Accuracy& function : functions) {
    std::array<double, 2> worst{};
    on_every_target([&](DType dtype, double epsilon) {
      const double most = dtype == float32 ? function.most : function.most_in_float64;
      Generator generator{1};
      Values x(12000);
      for (std::size_t i = 0; i < x.size(); ++i) {
        const double u = generator.uniform();
        const double spread = std::exp(std::lerp(std::log(function.least), std::log(most), u));
        x[i] = std::max(function.least, std::array{spread, u * most, u * std::min(most, 12.0)}[i % 3]);
        x[i] = rounded(dtype, function.both_signs && i % 2 == 1 ? -x[i] : x[i]);
      }
      const Values actual = run_map(function.map, dtype, {x});
      for (std::size_t i = 0; i < x.size(); ++i) {
        const L exact = function.exact(x[i]);
        if (std::isnan(exact)) continue;
        const L unit = epsilon * std::max<L>({std::abs(exact), function.floor, dtype == float32 ? FLT_MIN : DBL_MIN});
        const auto error = static_cast<double>(std::abs(actual[i] - exact) / unit);
        ASSERT_LE(error, function.bound) << name_of(function.map) << " of " << x[i];
        worst[dtype == float64] = std::max(worst[dtype == float64], error);
      }
    });
    fmt::print("{:10} float32 {:4.1f}  float64 {:4.1f}\n", name_of(function.map), worst[0], worst[1]);
  }
}

TEST(Reductions, CombineLinesAndKeepNan) {
  on_every_target([](DType dtype, double epsilon) {
    for (const int rows : row_counts) {
      for (const int width : {1, 2, 7}) {
        Item item(dtype, width, 1, rows);
        item.set(width / 2, rows / 2, rows % 2 == 0 ? NAN : -INFINITY);
        for (const Map map : {Map::add, Map::maximum}) {
          (map == Map::add ? reductions(dtype).sum : reductions(dtype).max)(item.lines);
          for (int r = 0; r < rows; ++r) {
            double expected = item(0, r);
            for (int k = 1; k < width; ++k) expected = evaluate(map, expected, item(k, r), 0);
            ASSERT_TRUE(all_near({item(width, r)}, {expected}, 8 * epsilon));
          }
        }
      }
    }
  });
}

TEST(Reductions, IgnoreWhatLiesPastTheEnd) {
  on_every_target([](DType dtype, double epsilon) {
    const Reductions& kernels = reductions(dtype);
    for (const std::size_t count : {1, 3, 16, 17, 63, 64, 65, 203}) {
      Buffer x = noise(dtype, count + 1, count);
      x.set(count, NAN);
      double sum = 0;
      double squares = 0;
      for (std::size_t i = 0; i < count; ++i) {
        sum += x[i];
        squares += x[i] * x[i];
      }
      Buffer total(dtype, 1);
      total.set(0, 2);
      void* line = x.data();
      kernels.sum_rows({&line, 1, 1, 0, count}, total.data());
      EXPECT_TRUE(all_near({total[0], kernels.total(line, count), kernels.total_of_squares(line, count)},
                           {sum + 2, sum, squares}, 32 * epsilon));
      EXPECT_TRUE(kernels.all_finite(line, count));
      EXPECT_FALSE(kernels.all_finite(line, count + 1));
      x.set(count / 2, -INFINITY);
      EXPECT_FALSE(kernels.all_finite(line, count));
    }
  });
}

TEST(Reductions, SpreadAndConvert) {
  on_every_target([](DType dtype, double) {
    for (const int rows : row_counts) {
      Item item(dtype, 0, 1, rows);
      const Buffer value = noise(dtype, 1, 5);
      reductions(dtype).spread(item.lines, value.data());
      for (int r = 0; r < rows; ++r) ASSERT_EQ(item(0, r), value[0]);
      Buffer other = noise(dtype == float32 ? float64 : float32, rows, 6);
      const std::array table{other.data(), item.lines.table[0]};
      reductions(dtype).convert({table.data(), 1, 1, 1, item.lines.rows});
      for (int r = 0; r < rows; ++r) ASSERT_EQ(item(0, r), rounded(dtype, other[r]));
    }
  });
}

void check_products(DType dtype, double tolerance, int inputs, int outputs, int rows) {
  SCOPED_TRACE(fmt::format("{} to {}, {} rows", inputs, outputs, rows));
  Item item(dtype, inputs, outputs, rows);
  Buffer scratch(dtype, product_scratch(inputs, outputs));
  Buffer totals = noise(dtype, inputs * outputs, 1);
  Values expected = values_of(totals);
  for (int at = 0; at < inputs * outputs; ++at) {
    for (int r = 0; r < rows; ++r) expected[at] += item(at / outputs, r) * item(inputs + at % outputs, r);
  }
  products(dtype).outer_rows(item.lines, totals.data(), true, scratch.data());
  ASSERT_TRUE(all_near(values_of(totals), expected, tolerance));
  const Buffer held = noise(dtype, inputs * outputs, 1);
  for (int at = 0; at < inputs * outputs; ++at) expected[at] -= held[at];
  products(dtype).outer_rows(item.lines, totals.data(), false, scratch.data());
  ASSERT_TRUE(all_near(values_of(totals), expected, tolerance));

  const Buffer kernel = noise(dtype, inputs * outputs, 2);
  const Buffer bias = noise(dtype, outputs, 3);
  Buffer packed(dtype, kernel.size());
  products(dtype).pack(kernel.data(), inputs, outputs, packed.data());
  // The path for few rows skips inputs that are 0.
  for (int i = 1; i < inputs; i += 3) item.set(i, 0, 0);
  for (const auto& [plain, is_packed] : {std::pair{false, false}, {false, true}, {true, false}}) {
    const Weights weights{kernel.data(), plain, plain ? nullptr : bias.data(),
                          plain ? nullptr : map_kernel(Map::elu, dtype), is_packed ? packed.data() : nullptr};
    products(dtype).dense(item.lines, weights, scratch.data());
    for (int at = 0; at < rows * outputs; ++at) {
      const int o = at % outputs;
      double sum = plain ? 0 : bias[o];
      for (int i = 0; i < inputs; ++i) sum += item(i, at / outputs) * kernel[plain ? o * inputs + i : i * outputs + o];
      ASSERT_NEAR(item(inputs + o, at / outputs), plain || sum > 0 ? sum : std::expm1(sum), tolerance);
    }
  }
}

void check_sparse_products(const SparseProducts& sparse, DType dtype, int inputs, int outputs, int rows) {
  SCOPED_TRACE(fmt::format("{} to {}, {} rows", inputs, outputs, rows));
  Item item(dtype, inputs, outputs, rows);
  for (int at = 0; at < inputs * rows; ++at) item.set(at / rows, at % rows, std::max(item(at / rows, at % rows), 0.0));
  Buffer scratch(dtype, product_scratch(inputs, outputs));
  Buffer own_scratch(dtype, sparse_scratch(inputs));
  Buffer expected = noise(dtype, inputs * outputs, 1);
  Buffer totals = noise(dtype, inputs * outputs, 1);
  for (const bool adds : {true, false}) {
    products(dtype).outer_rows(item.lines, expected.data(), adds, scratch.data());
    sparse.outer_rows(item.lines, totals.data(), adds, own_scratch.data());
    ASSERT_EQ(values_of(totals), values_of(expected));
  }

  const Buffer kernel = noise(dtype, inputs * outputs, 2);
  const Buffer bias = noise(dtype, outputs, 3);
  Buffer packed(dtype, inputs * round_up(outputs, 16));
  const auto take_results = [&] {
    Values results(outputs * rows);
    for (int at = 0; at < outputs * rows; ++at) {
      results[at] = item(inputs + at / rows, at % rows);
      item.set(inputs + at / rows, at % rows, 7);
    }
    return results;
  };
  // NaN is not a zero to skip.
  item.set(inputs - 1, rows / 2, NAN);
  for (const bool transposed : {false, true}) {
    Weights weights{kernel.data(), transposed, transposed ? nullptr : bias.data(),
                    transposed ? nullptr : map_kernel(Map::tanh, dtype)};
    products(dtype).dense(item.lines, weights, scratch.data());
    const Values plain = take_results();
    sparse.pack(kernel.data(), inputs, outputs, transposed, packed.data());
    weights.packed = packed.data();
    sparse.dense(item.lines, weights, own_scratch.data());
    ASSERT_TRUE(all_near(take_results(), plain, 0));
  }
}

TEST(Products, SkippingZerosChangesNoBit) {
  bool has_run = false;
  on_every_target([&](DType dtype, double) {
    const SparseProducts* sparse = sparse_products(dtype);
    if (!sparse) return;
    has_run = true;
    for (const int rows : {1, 5, 37, 64}) {
      for (const auto& [inputs, outputs] : {std::pair{1, 1}, {64, 96}, {67, 57}, {130, 101}, {7, 203}})
        check_sparse_products(*sparse, dtype, inputs, outputs, rows);
    }
  });
  if (!has_run) GTEST_SKIP() << "they need AVX2";
}

TEST(Products, AgreeWithPlainLoops) {
  on_every_target([](DType dtype, double epsilon) {
    for (const int rows : row_counts) {
      for (const auto& [inputs, outputs] : {std::pair{1, 1}, {1, 32}, {7, 5}, {13, 17}, {32, 1}, {5, 131}}) {
        check_products(dtype, 128 * epsilon, inputs, outputs, rows);
      }
    }
    // Large enough to be fetched ahead, and transposed in several bands.
    for (const int rows : {1, 7}) check_products(dtype, 128 * epsilon, 67, 531, rows);
  });
}

TEST(Updates, AnAverageApproachesItsValues) {
  on_every_target([](DType dtype, double epsilon) {
    Buffer average = noise(dtype, 37, 1);
    const Buffer values = noise(dtype, 37, 2);
    Values expected = values_of(average);
    for (std::size_t i = 0; i < expected.size(); ++i) expected[i] = 0.75 * expected[i] + 0.25 * values[i];
    updates(dtype).approach(average.data(), values.data(), 37, 0.25);
    EXPECT_TRUE(all_near(values_of(average), expected, 4 * epsilon));
  });
}

TEST(Updates, FollowTheirRules) {
  on_every_target([](DType dtype, double epsilon) {
    const std::array rules{updates(dtype).sgd, updates(dtype).nesterov, updates(dtype).rmsprop, updates(dtype).adam};
    for (const std::size_t count : {1, 7, 16, 37}) {
      for (int rule = 0; rule < 4; ++rule) {
        Buffer weights = noise(dtype, count, 1);
        Buffer first = noise(dtype, count, 2);
        Buffer second(dtype, count);
        const Buffer gradient = noise(dtype, count + 16, 3);
        Values expected(count);
        for (std::size_t i = 0; i < count; ++i) {
          second.set(i, 0.5);
          const double g = std::clamp(2 * gradient[i], -1.5, 1.5);
          const double v = 0.75 * 0.5 + 0.25 * g * g;
          const double momentum = 0.9 * first[i] - 0.1 * g;
          const std::array changes{momentum, 0.9 * momentum - 0.1 * g, -0.9 * first[i] - 0.1 * g / std::sqrt(v + 0.01),
                                   -0.1 * (0.9 * first[i] + 0.1 * g) / (std::sqrt(v) + 0.01)};
          expected[i] = 0.99 * weights[i] + changes[rule];
        }
        rules[rule](
            {weights.data(), gradient.data(), first.data(), second.data(), count, 2, 1.5, 0.99, 0.1, 0.9, 0.75, 0.01});
        EXPECT_TRUE(all_near(values_of(weights), expected, 8 * epsilon)) << "rule " << rule;
        EXPECT_EQ(weights[count], 0) << "the padding changed";
      }
    }
  });
}

TEST(Updates, AdamHoldsForEverySizeOfGradient) {
  on_every_target([](DType dtype, double epsilon) {
    Values gradients{0};
    for (double size = 1e-18; size < 1e18; size *= 1.37) gradients.push_back(size);
    const std::size_t count = gradients.size();
    Buffer gradient(dtype, count);
    Buffer weights(dtype, count);
    Buffer first(dtype, count);
    Buffer second(dtype, count);
    for (std::size_t i = 0; i < count; ++i) gradient.set(i, gradients[i]);
    // Without memory, a step is the gradient's sign.
    updates(dtype).adam(
        {weights.data(), gradient.data(), first.data(), second.data(), count, 1, INFINITY, 1, 1, 0, 0, 1e-36});
    Values expected(count, -1);
    expected[0] = 0;
    EXPECT_TRUE(all_near(values_of(weights), expected, 4 * epsilon));
  });
}

TEST(Gates, GiveTheirResultsAndSlopes) {
  std::array<std::uint64_t, tile_rows> keys{};
  for (int r = 0; r < tile_rows; ++r) keys[r] = mix(2, r);
  on_every_target([&](DType dtype, double epsilon) {
    for (const auto& [has_silu, rate] : {std::pair{true, 0.0}, {true, 0.25}, {false, 0.25}}) {
      Item item(dtype, 1, 2, 37);
      for (int r = 0; r < 37; ++r) item.set(0, r, r < 2 ? 2000 * r - 1000 : 5 * item(0, r));
      const Dropping dropping{rate, 1 / (1 - rate)};
      const Gates& kernels = gates(dtype);
      rate == 0 ? kernels.silu_and_slope(item.lines)
                : (has_silu ? kernels.silu_and_dropout : kernels.dropout)(item.lines, keys.data(), dropping);
      for (int r = 0; r < 37; ++r) {
        const double x = item(0, r);
        const double share = has_silu ? 1 / (1 + std::exp(-x)) : 1;
        const double draw = dtype == float32 ? noise_at<float>(keys[r], 0) : noise_at<double>(keys[r], 0);
        const double gain = draw < rate ? 0 : dropping.gain;
        ASSERT_TRUE(
            all_near({item(1, r), item(2, r)}, {gain * x * share, gain * share * (1 + x * (1 - share))}, 16 * epsilon));
      }
    }
  });
}

TEST(Curves, InterpolateAndHandTheGradientToBothKnots) {
  on_every_target([](DType dtype, double) {
    Buffer knots(dtype, 3);
    Buffer values(dtype, 12);
    for (int k = 0; k < 3; ++k) knots.set(k, std::array{-1, 1, 5}[k]);
    for (int k = 0; k < 12; ++k) values.set(k, k * k);
    // A number, and the weight that it gives each knot.
    const std::vector<Values> cases{
        {-7, 1, 0, 0}, {-0.5, 0.75, 0.25, 0}, {1, 0, 1, 0}, {4, 0, 0.25, 0.75}, {INFINITY, 0, 0, 1}};
    for (const int rows : row_counts) {
      Item item(dtype, 1, 6, rows);
      for (int r = 0; r < rows; ++r) item.set(0, r, cases[(r + rows) % 5][0]);
      void* const* table = item.lines.table;
      curve_kernels(dtype).locate({table, 1, 1, 2, item.lines.rows}, knots.data(), 3);
      curve_kernels(dtype).interpolate({table + 1, 1, 2, 4, item.lines.rows}, values.data(), 3);
      Values expected(12);
      for (int at = 0; at < 4 * rows; ++at) {
        const Values& own = cases[(at / 4 + rows) % 5];
        const double value = own[1] * values[at % 4] + own[2] * values[4 + at % 4] + own[3] * values[8 + at % 4];
        ASSERT_EQ(item(3 + at % 4, at / 4), value);
        for (int knot = 0; knot < 3; ++knot) expected[4 * knot + at % 4] += own[1 + knot] * value;
      }
      Buffer totals(dtype, 12);
      curve_kernels(dtype).distribute({table + 1, 1, 6, 0, item.lines.rows}, totals.data(), 3);
      ASSERT_EQ(values_of(totals), expected);
    }
  });
}

long double plain_mixture(const std::vector<long double>& x, int count, int size) {
  long double density = 0;
  long double weights = 0;
  for (int k = 0; k < count; ++k) {
    long double term = std::exp(x[k]);
    weights += term;
    for (int i = 0; i < size; ++i) {
      const long double scale = x[count + (count + k) * size + i];
      const long double z = (x[count + 2 * count * size + i] - x[count + k * size + i]) / scale;
      term *= std::exp(-z * z / 2) / (scale * std::sqrt(2 * std::numbers::pi_v<long double>));
    }
    density += term;
  }
  return std::log(density / weights);
}

void check_mixture(DType dtype, int count, int size, int rows) {
  const int arity = count + 2 * count * size + size;
  Item item(dtype, arity, arity + 1, rows);
  for (int k = count + count * size; k < arity - size; ++k) {
    for (int r = 0; r < rows; ++r) item.set(k, r, 0.5 + std::abs(item(k, r)));
  }
  if (count > 1) item.set(0, 0, -INFINITY);
  Buffer scratch(float64, arity * vector_bytes / sizeof(double));
  normal_mixture_kernel(size)->run(dtype, item.lines, scratch.data());
  for (int r = 0; r < rows; ++r) {
    std::vector<long double> x(arity);
    for (int k = 0; k < arity; ++k) x[k] = item(k, r);
    Values actual{item(arity, r)};
    Values expected{static_cast<double>(plain_mixture(x, count, size))};
    for (int k = 0; k < arity; ++k) {
      auto up = x;
      auto down = x;
      up[k] += 1e-6L;
      down[k] -= 1e-6L;
      actual.push_back(item(arity + 1 + k, r));
      expected.push_back(
          static_cast<double>((plain_mixture(up, count, size) - plain_mixture(down, count, size)) / 2e-6L));
    }
    ASSERT_TRUE(all_near(actual, expected, dtype == float32 ? 1e-5 : 1e-9)) << count << " x " << size << ", row " << r;
  }
}

TEST(NormalMixtureKernel, GivesTheDensityAndItsDerivatives) {
  on_every_target([](DType dtype, double) {
    for (const int rows : {1, 5, 17, 61}) {
      for (const auto& [count, size] : {std::pair{1, 1}, {2, 1}, {5, 1}, {3, 3}, {2, 9}})
        check_mixture(dtype, count, size, rows);
    }
  });
}

TEST(NormalMixtureKernel, GivesOneRowTheBitsThatItHasAmongMany) {
  on_every_target([](DType dtype, double) {
    for (const int count : {1, 5, 19}) {
      const int arity = 3 * count + 1;
      Item many(dtype, arity, 1, 64);
      for (int at = 0; at < count * 64; ++at)
        many.set(2 * count + at / 64, at % 64, std::exp(at % 64 / 6.0 * many(2 * count + at / 64, at % 64)));
      many.set(count - 1, 3, NAN);
      many.set(0, 4, -INFINITY);
      Buffer scratch(float64, arity * vector_bytes / sizeof(double));
      normal_mixture_kernel(1)->run(dtype, many.lines, scratch.data());
      for (int r = 0; r < 64; ++r) {
        Item one(dtype, arity, 1, 1);
        for (int k = 0; k < arity; ++k) one.set(k, 0, many(k, r));
        normal_mixture_kernel(1)->run(dtype, one.lines, scratch.data());
        ASSERT_TRUE(all_near({one(arity, 0)}, {many(arity, r)}, 0)) << count << " components, row " << r;
      }
    }
  });
}

TEST(NormalMixtureKernel, KeepsNanAndGivesMinusInfinityAtInfinity) {
  on_every_target([](DType dtype, double) {
    Item item(dtype, 7, 1, 9);
    for (int k = 0; k < 7; ++k) {
      for (int r = 0; r < 9; ++r) item.set(k, r, k == r ? NAN : 1);
    }
    item.set(6, 7, INFINITY);
    item.set(6, 8, -INFINITY);
    Buffer scratch(float64, 7 * vector_bytes / sizeof(double));
    normal_mixture_kernel(1)->run(dtype, item.lines, scratch.data());
    for (int r = 0; r < 9; ++r) EXPECT_TRUE(all_near({item(7, r)}, {r < 7 ? NAN : -INFINITY}, 0)) << "row " << r;
  });
}

TEST(Sources, TurnRowsIntoLinesWithoutReadingPastThem) {
  on_every_target([](DType dtype, double) {
    for (const int rows : row_counts) {
      for (const int width : {1, 3, 4, 7, 20}) {
        const Buffer table = noise(dtype, static_cast<std::size_t>(rows) * width, 3);
        // Each row has an allocation of its own, whose end the sanitizer watches.
        std::vector<std::vector<std::byte>> copies;
        std::vector<const void*> starts;
        for (int r = 0; r < tile_rows; ++r) {
          const auto* first = static_cast<const std::byte*>(table.data()) + r % rows * width * bytes_of(dtype);
          starts.push_back(copies.emplace_back(first, first + width * bytes_of(dtype)).data());
        }
        const Item item(dtype, 0, width, rows);
        sources(dtype).rows(item.lines, starts.data());
        for (int at = 0; at < rows * width; ++at) ASSERT_EQ(item(at % width, at / width), table[at]) << at;
      }
    }
  });
}

TEST(Sources, GiveTheSameNoiseOnEveryInstructionSet) {
  std::array<std::uint64_t, tile_rows> keys{};
  for (int r = 0; r < tile_rows; ++r) keys[r] = mix(1, r);
  on_every_target([&](DType dtype, double) {
    const Item item(dtype, 0, 3, 37);
    sources(dtype).noise(item.lines, keys.data());
    for (int at = 0; at < 3 * 37; ++at) {
      const int r = at / 3;
      ASSERT_EQ(item(at % 3, r),
                dtype == float32 ? noise_at<float>(keys[r], at % 3) : noise_at<double>(keys[r], at % 3));
    }
  });
}

TEST(Sources, NoiseIsUniformAndIndependentWithinARow) {
  constexpr int bins = 32;
  const Values even(bins * bins, 1.0 / (bins * bins));
  // The leading bits and the trailing ones, of neighbours and of distant elements.
  for (const double zoom : {1.0, 262144.0}) {
    for (const int gap : {1, 2, 64, 4096}) {
      Values counts(bins * bins);
      for (int row = 0; row < 200'000; ++row) {
        const auto bin = [&](int element) {
          return static_cast<int>(noise_at<float>(mix(7, row), element) * zoom * bins) % bins;
        };
        ++counts[bin(row % 5) * bins + bin(row % 5 + gap)];
      }
      EXPECT_EQ(testing::check_counts(counts, even).failures, std::vector<std::string>{}) << gap << " apart";
    }
  }
}

}  // namespace
}  // namespace mixden::detail
