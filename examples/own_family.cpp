// A family that the library does not have: Kumaraswamy's, for shares between 0 and 1. It is mixed, trained and saved,
// and a program without this definition can load it and ask it anything.
// Usage: own_family FOLDER
#include <iomanip>
#include <iostream>
#include <mixden/mixden.hpp>

namespace md = mixden;

md::Distribution kumaraswamy(const md::Tensor& a, const md::Tensor& b) {
  const md::CustomFamily family{
      .name = "kumaraswamy",
      .log_prob =
          [](const md::Tensor& y, const auto& p) {
            return log(p[0] * p[1]) + (p[0] - 1.0) * log(y) + (p[1] - 1.0) * log(-expm1(p[0] * log(y)));
          },
      // Training needs only log_prob. The cdf brings draws, quantiles, moments and the rest.
      .cdf = [](const md::Tensor& y, const auto& p) { return -expm1(p[1] * log1p(-pow(y, p[0]))); },
      .support = {0, 1}};
  return md::Custom(family, {a, b});
}

int main(int argc, char** argv) {
  const std::filesystem::path folder = argc > 1 ? argv[1] : ".";

  // Shares are near 0.2 or near 0.8, and the high ones grow more common with x.
  md::Generator generator;
  const md::Tensor x = md::Uniform(-1.0, 1.0).sample(generator, 4000);
  const md::Mixture truth(md::Categorical::from_logits(md::stack({-x, x})), {md::Beta(5.0, 17.0), md::Beta(17.0, 5.0)});
  const md::Tensor y = truth.sample(generator);

  const md::Head component{
      .width = 2,
      .build = [](const md::Tensor& raw) { return kumaraswamy(exp(select(raw, 0)), exp(select(raw, 1))); },
      .start = [](double position) { return std::vector{2 * position, 2 - 2 * position}; }};
  md::Sequential model{md::Input(1), md::Dense(16, md::elu), md::DistributionLayer(md::heads::mixture(2, component))};
  md::fit(model, x, y, {.epochs = 40, .optimizer = md::Adam({.learning_rate = 0.003})});
  md::save(folder / "shares.h5", model);

  const md::Distribution prediction = model.predict(std::vector{0.5});
  const md::Tensor modes = prediction.modes(2).locations;
  const auto region = prediction.highest_density_region(0.8)[0];
  std::cout << std::setprecision(17) << "first_mode " << modes.at(0, 0) << "\nsecond_mode " << modes.at(0, 1)
            << "\nintervals " << region.size() << "\nchance_above_half " << prediction.survival(0.5).item() << "\n";
}
