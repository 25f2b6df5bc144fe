#include <cmath>
#include <numbers>

#include "core/json.hpp"
#include "layers/allocations.hpp"
#include "support/checks.hpp"
#include "support/files.hpp"
#include "support/models.hpp"

namespace mixden::test {
namespace {

using List = std::vector<double>;

TEST(Decoder, EveryPresetMatchesTensorFlowProbability) {
  const auto reference = detail::parse_json(read_file(source_file("tests/data/layouts.json")), "the reference");
  for (const std::string& name : Layout::preset_names()) {
    SCOPED_TRACE(name);
    const auto& expected = reference.at(name);
    const Layout layout = Layout::preset(name, expected["components"], expected["dimensions"]);
    const auto outputs = expected["outputs"].get<List>();
    const auto y = expected["y"].get<List>();
    const auto nll = expected["nll"].get<List>();

    Decoder wide(layout, float64);
    List gradient(outputs.size());
    EXPECT_NEAR(wide.nll(outputs, y, gradient), nll[0] + nll[1], 1e-10);
    EXPECT_TRUE(all_near(gradient, expected["gradient"].get<List>(), 1e-10));
    EXPECT_TRUE(all_near((-wide.distribution(outputs).log_prob(Rows(y, 3))).values(), nll, 1e-12));

    Decoder narrow(layout);
    const std::vector<float> row(outputs.begin(), outputs.begin() + layout.width());
    std::vector<float> slopes(row.size());
    EXPECT_TRUE(all_near({narrow.nll(row, std::span(y).first(3), slopes)}, {nll[0]}, 1e-5));
    gradient.resize(row.size());
    EXPECT_TRUE(all_near({slopes.begin(), slopes.end()}, gradient, 1e-5));
  }
}

TEST(Decoder, ALayoutOfOnesOwnSaysWhereEachValueLies) {
  // ¼ N((1, 2), 2²) + ¾ N((3, 4), 0.5²), at (2, 3).
  const double expected =
      std::log((0.25 * std::exp(-0.25) / 4 + 0.75 * std::exp(-4.0) / 0.25) / (2 * std::numbers::pi));
  const auto log_prob = [](const Layout& layout, const List& outputs) {
    return Decoder(layout, float64).log_prob(outputs, List{2, 3});
  };
  Layout layout{.components = 2,
                .dimensions = 2,
                .order = {{Layout::scales, Layout::weights, Layout::locations}},
                .weights_are_probabilities = true,
                .scale_form = Layout::Scales::isotropic,
                .scale_transform = Layout::Transform::none};
  EXPECT_NEAR(log_prob(layout, {2, 0.25, 1, 2, 0.5, 0.75, 3, 4}), expected, 1e-12);
  layout.components_last = true;
  layout.scale_transform = Layout::Transform::exp;
  EXPECT_NEAR(log_prob(layout, {std::log(2), std::log(0.5), 0.25, 0.75, 1, 3, 2, 4}), expected, 1e-12);
  layout.scale_transform = Layout::Transform::sqrt_exp;
  EXPECT_NEAR(log_prob(layout, {std::log(4), std::log(0.25), 0.25, 0.75, 1, 3, 2, 4}), expected, 1e-12);

  const Layout factor{.dimensions = 2,
                      .order = {{Layout::locations, Layout::scales}},
                      .scale_form = Layout::Scales::lower_rows,
                      .scale_transform = Layout::Transform::none};
  EXPECT_EQ(Decoder(factor).distribution(List{0, 0, 1, 2, 3}).covariance().values(), (List{1, 2, 2, 13}));
}

TEST(Decoder, OneDimensionIsAScalarWithEveryQuery) {
  const Distribution distribution =
      Decoder(Layout::preset("keras-mdn-activated", 2, 1), float64).distribution(List{-5, 5, 1, 1, 0, 1});
  EXPECT_NEAR(distribution.cdf(0.0).item(), 1 / (1 + std::numbers::e), 1e-6);
  EXPECT_TRUE(all_near(distribution.modes(2).locations.values(), {5, -5}, 1e-6));
}

TEST(Decoder, OneRowAllocatesNothing) {
  for (const std::string& name : Layout::preset_names()) {
    const Layout layout = Layout::preset(name, name.starts_with("keras") || name.starts_with("tfp-mixture") ? 3 : 1, 2);
    Decoder decoder(layout);
    const std::vector<float> outputs(layout.width(), 0.5F);
    std::vector<float> gradient(outputs.size());
    Generator generator;
    const std::size_t before = allocations();
    const auto y = decoder.sample(outputs, generator);
    const double nll = decoder.nll(outputs, y, gradient);
    const double log_prob = decoder.log_prob(outputs, y);
    const double mean = decoder.mean(outputs)[1];
    const double median = decoder.quantile(outputs, 0.5)[1];
    EXPECT_EQ(allocations(), before) << name;
    EXPECT_TRUE(all_near({nll, mean, median}, {-log_prob, 0.5, 0.5}, 1e-6)) << name;
  }
}

TEST(Decoder, BadLayoutsAndRowsAreErrors) {
  EXPECT_TRUE(throws([] { Layout::preset("mdn", 2, 1); }, {"no layout \"mdn\"", "keras-mdn"}));
  EXPECT_TRUE(throws([] { Layout::preset("tfp-normal", 2, 1); }, {"weights 0 time(s)", "2 component(s)"}));
  EXPECT_TRUE(throws([] { Layout{.components = 0}.width(); }, {"components is 0"}));
  Decoder decoder(Layout::preset("keras-mdn-activated", 1, 1));
  std::vector<float> gradient(3);
  const List y{0};
  EXPECT_TRUE(throws<ShapeError>([&] { decoder.nll(List(4), y, gradient); }, {"4 row(s)", "rows of 3"}));
  EXPECT_TRUE(throws<ShapeError>([&] { decoder.nll(List(6), y, gradient); }, {"the target has 1 row(s)"}));
  EXPECT_TRUE(throws<ShapeError>([&] { decoder.nll(List(6), List(2), gradient); }, {"room for 3", "6 outputs"}));
  EXPECT_TRUE(throws<DataError>([&] { decoder.nll(List{0, NAN, 0}, y, gradient); }, {"NaN at row 0, column 1"}));
  EXPECT_TRUE(throws<NumericError>([&] { decoder.nll(List{0, -1, 0}, y, gradient); }, {"row 0", "not finite"}));
  EXPECT_TRUE(throws([&] { decoder.distribution(List{0, -1, 0}); }, {"scale"}));
  List wide(3);
  EXPECT_TRUE(throws([&] { decoder.nll(List{0, 1, 0}, y, wide); }, {"computes in float32"}));
}

}  // namespace
}  // namespace mixden::test
