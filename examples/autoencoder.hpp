// A variational autoencoder as a class of your own, and images for it.
#pragma once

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
inline std::vector<float> bars(int count, md::Generator& generator) {
  std::vector<float> images;
  for (int image = 0; image < count; ++image) {
    const auto bar = static_cast<int>(generator.below(2 * side));
    for (int pixel = 0; pixel < pixels; ++pixel)
      images.push_back(pixel / side == bar || side + pixel % side == bar ? 1 : 0);
  }
  return images;
}
