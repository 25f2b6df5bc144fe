// A layer that the library does not have: a gated linear unit. It trains and saves like any other, and a program
// without this class can load the model.
// Usage: own_layer FOLDER
#include <iomanip>
#include <iostream>
#include <mixden/mixden.hpp>

namespace md = mixden;

/// Half of a dense layer's outputs say how much of the other half passes.
class GatedUnit : public md::LayerBase {
 public:
  explicit GatedUnit(int units) : LayerBase("gated_unit"), units_(units) {}

  md::Outputs call(const std::vector<md::Tensor>& inputs) override {
    const md::Tensor& x = only(inputs, 1);
    // The first call makes the weights, so their shapes can follow the input's.
    const md::Tensor kernel = weight("kernel", {x.shape().back(), 2 * units_}, md::initializers::glorot_uniform());
    const md::Tensor bias = weight("bias", {2 * units_}, md::initializers::zeros());
    const md::Tensor both = matmul(x, kernel) + bias;
    return slice(both, 0, units_) * sigmoid(slice(both, units_, 2 * units_));
  }

 private:
  int units_;
};

int main(int argc, char** argv) {
  const std::filesystem::path folder = argc > 1 ? argv[1] : ".";

  // The target is the product of the two inputs, and some noise.
  md::Generator generator;
  const md::Tensor x = md::Uniform({-1, -1}, 1.0).sample(generator, 4000);
  const md::Tensor y = md::Normal(x[0] * x[1], 0.05).sample(generator);

  md::Sequential model{md::Input(2), md::make_layer<GatedUnit>(8), md::DistributionLayer(md::heads::normal())};
  md::fit(model, x, y, {.epochs = 60, .optimizer = md::Adam(0.005)});
  md::save(folder / "gated.h5", model);
  std::cout << std::setprecision(17) << "mean " << model.predict(md::Rows(std::vector{0.5, -0.8}, 2)).mean().item()
            << "\n";
}
