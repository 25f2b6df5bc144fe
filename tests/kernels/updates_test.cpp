#include <algorithm>

#include "kernels/items.hpp"
#include "kernels/updates.hpp"

namespace mixden::detail {
namespace {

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

}  // namespace
}  // namespace mixden::detail
