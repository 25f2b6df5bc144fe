// The errors that the public headers promise for ordinary mistakes.
#include <functional>

#include "support/checks.hpp"
#include "support/files.hpp"
#include "support/models.hpp"

namespace mixden::test {
namespace {

using Values = std::vector<double>;

template <class E>
void expect_all(const std::vector<std::pair<std::string_view, std::function<void()>>>& mistakes) {
  for (const auto& [phrase, action] : mistakes) EXPECT_TRUE(throws<E>(std::cref(action), {phrase})) << phrase;
}

TEST(Mistakes, ShapesThatDoNotFit) {
  const Tensor three{1, 2, 3};
  const Tensor square_matrix = Tensor::shared({2, 2}, {1, 0, 0, 1});
  const MultivariateNormalDiag pair({0, 0}, {1, 1});
  expect_all<ShapeError>({
      {"[2] needs 2 values, not 1", [] { Tensor::shared({2}, {1}); }},
      {"needs 2 columns", [] { Tensor::per_row(Values{1}, {2}); }},
      {"element 3 is outside", [&] { three.at(0, 3); }},
      {"cannot multiply shape [3] by shape [2, 2]", [&] { matmul(three, square_matrix); }},
      {"differ outside axis", [&] { concatenate({square_matrix, reshape(three, {3, 1})}); }},
      {"cannot slice 1 to 4", [&] { slice(three, 1, 4); }},
      {"index 3 is outside", [&] { gather(three, {3}); }},
      {"cannot take 2 rows from row 1", [] { Rows(Values{1, 2}).subrows(1, 2); }},
      {"cannot take 2 rows from row 1", [] { Table({{"a", {1, 2}}}).subrows(1, 2); }},
      {"takes 3 values, not 1", [&] { Parameter(three).assign({1}); }},
      {"must end in the event shape [2]", [&] { pair.log_prob(three); }},
      {"ask marginal(i)", [&] { pair.cdf({0, 0}); }},
      {"ask marginal(i)", [&] { pair.highest_density_region(0.5); }},
      {"coordinate 2 is outside", [&] { pair.marginal(2); }},
      {"event shapes [2] and [] differ", [&] { kl_divergence(pair, Normal(0.0, 1.0)); }},
      {"cannot take 1 axes", [] { Independent(Normal(0.0, 1.0)).kind(); }},
      {"must be a scalar", [&] { Truncated(pair, 0.0, 1.0).kind(); }},
      {"must end in [3, 3]", [&] { MultivariateNormalTriL(three, square_matrix).kind(); }},
      {"[3]", [&] { MixtureSameFamily(Categorical::from_logits({0, 0}), Normal(three, 1.0)).kind(); }},
      {"2 table(s) were given for 1 input(s)", [] { small_model().predict({Values{1}, Values{1}}); }},
      {"the scaling has 2 column(s)", [] { DistributionLayer(heads::normal(), Scaling{{0, 0}, {1, 1}})(Input(1)); }},
      {"it takes 1 input(s), not 2", [] { Dense(1)(Input(1), Input(1)); }},
  });
}

TEST(Mistakes, NamesAndValuesThatDoNotExist) {
  const Model model = small_model();
  const Sequential plain{Input(1), Dense(1)};
  expect_all<ArgumentError>({
      {R"(it has "loc", "scale")", [] { Normal(0.0, 1.0).parameter("mean"); }},
      {"lower triangular", [] { MultivariateNormalTriL({0, 0}, Tensor::shared({2, 2}, {1, 1, 0, 1})).kind(); }},
      {"must ascend", [] { MultivariateNormalDiag({0, 0, 0}, {1, 1, 1}).marginal_of({1, 0}); }},
      {"two parts named \"a\"", [] { JointNamed({{"a", Poisson(1.0)}, {"a", Poisson(1.0)}}).kind(); }},
      {"no parameter \"none\"", [&] { model.parameter("none"); }},
      {"no part \"none\"", [&] { model.part("none"); }},
      {"no output \"none\"", [&] { model.outputs()["none"]; }},
      {"no part \"none\"", [] { MultiOptimizer({{"all", SGD(), {"dense"}}}).part("none"); }},
      {"an output that is a distribution", [&] { plain.log_prob(Values{1}, Values{1}); }},
      {"was not made by Input()", [] { Model(Tensor(1.0), Tensor(1.0)).name(); }},
      {"2 feature(s) are named", [&] { Estimator::from_model(model, {"a", "b"}, {"y"}); }},
  });
  const Folder folder;
  save(folder / "model.h5", {{"first", model}});
  EXPECT_TRUE(throws<FileError>([&] { load(folder / "model.h5"); }, {"no \"model\"", "\"first\""}));
}

}  // namespace
}  // namespace mixden::test
