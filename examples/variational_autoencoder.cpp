// A variational autoencoder as a class of your own, trained in a loop of your own and saved inside it.
// Usage: variational_autoencoder FOLDER
#include <iomanip>
#include <iostream>
#include <mixden/mixden.hpp>

namespace md = mixden;

constexpr int side = 4;
constexpr int pixels = side * side;
constexpr int latents = 2;

class Autoencoder final : public md::Module {
 public:
  md::Distribution encode(const md::Tensor& image) const {
    const md::Tensor h = encoder_(image);
    return md::MultivariateNormalDiag(loc_(h), scale_(h) + 1e-6);
  }

  md::Distribution decode(const md::Tensor& code) const {
    return md::Independent(md::Bernoulli::from_logits(logits_(decoder_(code))));
  }

  /// The negative evidence lower bound.
  md::Tensor loss(const md::Tensor& image) const {
    const md::Distribution posterior = encode(image);
    const md::MultivariateNormalDiag prior({0.0, 0.0}, {1.0, 1.0});
    return md::kl_divergence(posterior, prior) - decode(posterior.sample()).log_prob(image);
  }

  void track(md::Tracker& tracker) override {
    tracker("encoder", encoder_);
    tracker("loc", loc_);
    tracker("scale", scale_);
    tracker("decoder", decoder_);
    tracker("logits", logits_);
    md::expose(tracker, "encode", {md::Input(pixels)}, [this](const md::Tensor& image) { return encode(image); });
    md::expose(tracker, "decode", {md::Input(latents)}, [this](const md::Tensor& code) { return decode(code); });
  }

 private:
  md::Dense encoder_{32, md::elu};
  md::Dense loc_{latents};
  md::Dense scale_{latents, md::softplus};
  md::Dense decoder_{32, md::elu};
  md::Dense logits_{pixels};
};

/// Images that each show one of eight bars.
std::vector<float> bars(int count, md::Generator& generator) {
  std::vector<float> images;
  for (int image = 0; image < count; ++image) {
    const auto bar = static_cast<int>(generator.below(2 * side));
    for (int pixel = 0; pixel < pixels; ++pixel)
      images.push_back(pixel / side == bar || side + pixel % side == bar ? 1 : 0);
  }
  return images;
}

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
