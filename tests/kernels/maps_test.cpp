#include <algorithm>
#include <boost/math/special_functions/digamma.hpp>
#include <numbers>

#include "kernels/gates.hpp"
#include "kernels/items.hpp"
#include "kernels/map.hpp"
#include "kernels/sources.hpp"

namespace mixden::detail {
namespace {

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

}  // namespace
}  // namespace mixden::detail
