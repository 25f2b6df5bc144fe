// A bijector that the library does not have: sinh-arcsinh (Jones and Pewsey, 2009), which gives a normal a skew and
// heavier or lighter tails. A network predicts its parameters, and a program without this definition can load the
// model.
// Usage: own_bijector FOLDER
#include <iomanip>
#include <iostream>
#include <mixden/mixden.hpp>

namespace md = mixden;

md::Tensor sinh_of(const md::Tensor& x) { return (expm1(x) - expm1(-x)) / 2; }

// Negative x has a formula of its own, since root + x would lose its digits there.
md::Tensor asinh_of(const md::Tensor& x) {
  const md::Tensor root = sqrt(1 + square(x));
  return where(x < 0, -log(root - x), log(root + x));
}

md::Bijector sinh_arcsinh(const md::Tensor& skew, const md::Tensor& tail_weight) {
  const md::CustomBijector definition{
      .name = "sinh_arcsinh",
      .forward = [](const md::Tensor& x, const auto& p) { return sinh_of((asinh_of(x) + p[0]) * p[1]); },
      .inverse = [](const md::Tensor& y, const auto& p) { return sinh_of(asinh_of(y) / p[1] - p[0]); },
      .inverse_log_det_jacobian =
          [](const md::Tensor& y, const auto& p) {
            const md::Tensor x = sinh_of(asinh_of(y) / p[1] - p[0]);
            return (log1p(square(x)) - log1p(square(y))) / 2 - log(p[1]);
          }};
  return md::Bijector::custom(definition, {skew, tail_weight});
}

int main(int argc, char** argv) {
  const std::filesystem::path folder = argc > 1 ? argv[1] : ".";

  // The target leans to the left for negative x, and to the right for positive x.
  md::Generator generator;
  const md::Tensor x = md::Uniform(-1.0, 1.0).sample(generator, 8000);
  const md::Tensor y = md::Transformed(md::Normal(0.0, 1.0), sinh_arcsinh(x, 1.2)).sample(generator);

  const md::Head head{.width = 4, .build = [](const md::Tensor& raw) {
                        const md::Bijector shape = sinh_arcsinh(select(raw, 0), exp(tanh(select(raw, 1))));
                        const md::Bijector units = md::Bijector::affine(select(raw, 2), exp(select(raw, 3)));
                        return md::Transformed(md::Normal(0.0, 1.0), shape.then(units));
                      }};
  md::Sequential model{md::Input(1), md::Dense(8, md::tanh), md::DistributionLayer(head)};
  md::fit(model, x, y, {.epochs = 40, .optimizer = md::Adam({.learning_rate = 0.003})});
  md::save(folder / "skewed.h5", model);

  const md::Distribution prediction = model.predict(std::vector{0.5});
  std::cout << std::setprecision(17) << "mode " << prediction.modes().locations.item() << "\nmedian "
            << prediction.quantile(0.5).item() << "\nmean " << prediction.mean().item() << "\n";
}
