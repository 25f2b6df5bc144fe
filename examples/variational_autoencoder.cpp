// A variational autoencoder, trained in a loop of your own and saved inside it.
// Usage: variational_autoencoder FOLDER
#include <iomanip>
#include <iostream>

#include "autoencoder.hpp"

int main(int argc, char** argv) {
  const std::filesystem::path folder = argc > 1 ? argv[1] : ".";
  Autoencoder autoencoder;
  const md::Tensor image = md::Input(pixels);
  md::Objective objective(autoencoder, {image}, autoencoder.loss(image));
  md::Adam adam(0.005);
  md::Generator generator{1};

  for (int step = 1; step <= 4000; ++step) {
    const std::vector<float> batch = bars(64, generator);
    const md::Gradients gradients = objective(md::Rows(batch, pixels), generator);
    adam.step(gradients);
    if (step % 1000 != 0) continue;
    md::save(folder / "autoencoder.h5", {{"model", autoencoder}, {"optimizer", adam}});
    std::cout << std::setprecision(17) << "loss " << gradients.loss() << "\n";
  }
}
