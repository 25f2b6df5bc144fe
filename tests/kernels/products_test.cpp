#include <algorithm>

#include "kernels/items.hpp"
#include "kernels/map.hpp"
#include "kernels/products.hpp"
#include "kernels/sparse_products.hpp"

namespace mixden::detail {
namespace {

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

}  // namespace
}  // namespace mixden::detail
