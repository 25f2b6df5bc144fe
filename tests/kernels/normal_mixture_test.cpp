#include <numbers>

#include "distributions/families/normal.hpp"
#include "kernels/items.hpp"

namespace mixden::detail {
namespace {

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

}  // namespace
}  // namespace mixden::detail
