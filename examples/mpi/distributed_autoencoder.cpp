// The variational autoencoder on several processes, saved from inside its loop.
// Usage: mpirun -n 4 distributed_autoencoder FOLDER
#include <iomanip>
#include <iostream>
#include <mixden/mpi.hpp>

#include "../autoencoder.hpp"

int main(int argc, char** argv) {
  const std::filesystem::path folder = argc > 1 ? argv[1] : ".";
  md::MpiCluster cluster;
  Autoencoder autoencoder;
  const md::Tensor image = md::Input(pixels);
  md::Objective objective(autoencoder, {image}, autoencoder.loss(image));
  objective.distribute(cluster);
  md::Adam adam(0.005);
  // The noise must be the same on every rank, and the images different.
  md::Generator noise{1};
  md::Generator own_images{2 + static_cast<std::uint64_t>(cluster.rank())};

  for (int step = 1; step <= 1500; ++step) {
    const std::vector<float> share = bars(64, own_images);
    const md::Gradients gradients = objective(md::Rows(share, pixels), noise);
    adam.step(gradients);
    if (step % 500 != 0 || cluster.rank() != 0) continue;
    md::save(folder / "autoencoder.h5", {{"model", autoencoder}, {"optimizer", adam}});
    std::cout << std::setprecision(17) << "loss " << gradients.loss() << "\n";
  }
}
