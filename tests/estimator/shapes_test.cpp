// Bounds, and the ways in which an estimator's targets depend on each other.
#include <algorithm>
#include <cmath>

#include "support/checks.hpp"
#include "support/files.hpp"
#include "support/models.hpp"

namespace mixden::test {
namespace {

using Numbers = std::vector<double>;

/// a is uniform on ±1, and b is a² with noise of 0.02, whatever x is.
Table parabola(std::size_t rows, std::uint64_t seed) {
  Generator random{seed};
  const Tensor a = Uniform(-1.0, 1.0).sample(random, rows);
  return Table({{"x", Normal(0.0, 1.0).sample(random, rows).values()},
                {"a", a.values()},
                {"b", Normal(a * a, 0.02).sample(random).values()}});
}

TEST(Bounds, NothingIsPredictedOutsideAndAValueOnOneIsFine) {
  Generator random{1};
  const Numbers x = Normal(0.0, 1.0).sample(random, 1000).values();
  Numbers y = Uniform(2.0, 5.0).sample(random, 1000).values();
  y[0] = 2;
  y[1] = 5;
  Estimator estimator({.targets = {"y"}, .hidden = {8}, .epochs = 20, .bounds = {"Y=2:5"}});
  estimator.fit(Table({{"x", x}, {"y", y}}));
  const Table edges({{"x", {0, 50}}, {"y", {2, 5}}});
  EXPECT_TRUE(all_near(estimator.predict(edges).quantile(Tensor{0.0, 1.0}).values(), {2, 5, 2, 5}, 1e-9));
  EXPECT_NEAR(estimator.score(edges), -std::log(3), 0.3);
  EXPECT_NEAR(estimator.predict(edges).quantile(0.1).at(0), 2.3, 0.08);
  y[7] = 5.5;
  EXPECT_TRUE(throws<DataError>([&] { estimator.fit(Table({{"x", x}, {"y", y}})); }, {"row 7", "5.5", "2 and 5"}));
}

TEST(Bounds, AWrongOneIsRefusedByName) {
  for (const auto& [text, complaint] : {std::pair{"y=1", "as in y=0:1"},
                                        {"y=2:1", "low end"},
                                        {"y=a:", "as in"},
                                        {"0:1", "as in"},
                                        {"z=0:", "not a target"}}) {
    EXPECT_TRUE(
        throws<ArgumentError>([bounds = text] { validate({.targets = {"y"}, .bounds = {bounds}}); }, {complaint}));
  }
  EXPECT_TRUE(throws<ArgumentError>([] { validate({.targets = {"y"}, .bounds = {"y=0:", "y=:1"}}); }, {"twice"}));
  EXPECT_TRUE(throws<ArgumentError>([] { validate({.targets = {"y"}, .joint = "flow"}); }, {"several targets"}));
}

TEST(Joints, EachKeepsToTheBoundsAndGoesThroughAFile) {
  const Folder folder;
  const Table fresh = parabola(20, 2);
  for (const char* joint : {"mixture", "autoregressive", "flow"}) {
    Estimator estimator(
        {.targets = {"a", "b"}, .hidden = {4}, .epochs = 3, .ensemble = 2, .bounds = {"a=-1:1"}, .joint = joint});
    estimator.fit(parabola(200, 1));
    estimator.save(folder / "m.h5");
    const Estimator loaded = Estimator::load(folder / "m.h5");
    EXPECT_EQ(loaded.chosen().joint, joint);
    EXPECT_EQ(loaded.score(fresh), estimator.score(fresh));
    Generator random{3};
    EXPECT_LE(std::ranges::max(abs(select(loaded.predict(fresh).sample(random, 200), 0)).values()), 1) << joint;
    std::string lines;
    write_json_lines(predict_table(loaded, fresh.subrows(0, 1)), [&](std::string_view text) { lines += text; });
    EXPECT_TRUE(contains(lines, {"a_mean", "b_stddev"}));
  }
}

TEST(Joints, TheDefaultLeavesTheMixtureForTargetsAlongACurve) {
  Estimator estimator({.targets = {"a", "b"}, .hidden = {4}, .ensemble = 1, .bounds = {"a=-1:1"}});
  estimator.fit(parabola(400, 1));
  EXPECT_NE(estimator.chosen().joint, "mixture");
  // The entropies of the uniform and of the noise.
  EXPECT_NEAR(-estimator.score(parabola(2000, 2)), std::log(2) + 1.4189 + std::log(0.02), 0.15);
}

}  // namespace
}  // namespace mixden::test
