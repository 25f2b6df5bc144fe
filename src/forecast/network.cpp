#include "forecast/network.hpp"

#include "core/hash.hpp"
#include "forecast/window.hpp"
#include "mixden/combinators.hpp"
#include "mixden/embeddings.hpp"
#include "mixden/ensemble.hpp"
#include "mixden/families.hpp"

namespace mixden::detail {
namespace {

constexpr int components = 4;
/// Under strong decay the weights stay small, and could not turn a wide component off without this factor.
constexpr double loudness = 4;

Model one_network(const ForecastDesign& design, const std::vector<int>& hidden, std::uint64_t seed) {
  const std::vector<int> counts = Window::code_counts(design);
  const int numbers = Window::width(design) - static_cast<int>(counts.size());
  const Tensor input = Input(Window::width(design), float32, "window");
  const Tensor simple = slice(input, 0, Window::simple_forecasts);
  std::vector<Tensor> parts{simple / sqrt(1 + square(simple) / 36), slice(input, Window::simple_forecasts, numbers)};
  for (int column = numbers; const int count : counts)
    parts.push_back(Embedding(count, std::min(count, 6))(select(input, column++)));
  const Tensor x = dense_trunk({.flat = concatenate(parts)}, {hidden});

  const auto outputs = [&](int width, const std::string& name) -> Tensor {
    return Dense(width, linear, {.name = name, .kernel_initializer = initializers::normal(0.01)})(x);
  };
  const auto distribution = [](const Tensor& forecasts, const Tensor& blend, const Tensor& raw) -> Distribution {
    constexpr double widest = 7;
    const Tensor logarithm = slice(raw, components, 2 * components) + Tensor{-1.2, -0.4, 0.4, 1.6};
    const Tensor scale = exp(widest * tanh(logarithm / widest));
    const Tensor loc = expand_dims(sum(forecasts * blend), 0) + scale * slice(raw, 2 * components, 3 * components);
    return MixtureSameFamily(Categorical::from_logits(slice(raw, 0, components) + Tensor{0, 0, -1, -3}),
                             Normal(loc, scale));
  };
  return {input,
          DistributionLayer(distribution)(simple, outputs(Window::simple_forecasts, "blend"),
                                          loudness * outputs(3 * components, "mixture")),
          ModelOptions{.seed = seed}};
}

}  // namespace

Model forecast_network(const ForecastDesign& design, const std::vector<int>& hidden, int members, std::uint64_t seed) {
  if (members == 1) return one_network(design, hidden, seed);
  std::vector<Model> all;
  all.reserve(members);
  for (int k = 0; k < members; ++k) all.push_back(one_network(design, hidden, mix(seed, k)));
  return Ensemble(all);
}

}  // namespace mixden::detail
