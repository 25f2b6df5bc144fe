// A module of your own may keep its children in any containers. Each gets a stable path, even with cycles.
// Usage: own_containers FOLDER
#include <iomanip>
#include <iostream>
#include <mixden/mixden.hpp>

namespace md = mixden;

enum class Role { weights, locations, scales };

/// A child that points back at its parent.
struct Trunk final : md::Module {
  void track(md::Tracker& tracker) override {
    tracker("blocks", blocks);
    tracker("parent", parent);
  }

  std::vector<std::vector<md::Dense>> blocks{{md::Dense(8, md::tanh), md::Dense(8, md::tanh)},
                                             {md::Dense(8, md::tanh)}};
  md::Module* parent = nullptr;
};

struct Network final : md::Module {
  Network() {
    trunk.parent = this;
    for (const int sensor : {-1, 7}) {
      for (const Role role : {Role::weights, Role::locations, Role::scales}) heads[sensor].emplace(role, 2);
    }
  }

  md::Distribution forecast(const md::Tensor& x) const {
    md::Tensor h = x * gains.at("in/out");
    for (const auto& block : trunk.blocks) {
      for (const md::Dense& layer : block) h = layer(h);
    }
    std::vector<md::Distribution> parts;
    parts.reserve(heads.size());
    for (const auto& [sensor, head] : heads) {
      const md::Normal components(head.at(Role::locations)(h) * gains.at(""), md::softplus(head.at(Role::scales)(h)));
      parts.push_back(md::MixtureSameFamily(md::Categorical::from_logits(head.at(Role::weights)(h)), components));
    }
    return md::JointSequential(parts);
  }

  void track(md::Tracker& tracker) override {
    tracker("trunk", trunk);
    tracker("heads", heads);
    tracker("gains", gains);
    md::expose(tracker, "forecast", {md::Input(1)}, [this](const md::Tensor& x) { return forecast(x); });
  }

  Trunk trunk;
  std::map<int, std::map<Role, md::Dense>> heads;
  std::map<std::string, md::Parameter> gains{{"in/out", md::Parameter(1.0)}, {"", md::Parameter(1.0)}};
};

int main(int argc, char** argv) {
  const std::filesystem::path folder = argc > 1 ? argv[1] : ".";
  const std::vector<float> x{-1, 0, 1, 2};
  const std::vector<float> y{1, -1, 0, 0, -1, 1, -2, 2};

  Network network;
  const md::Tensor input = md::Input(1);
  const md::Tensor target = md::Input(2);
  md::Objective objective(network, {input, target}, -network.forecast(input).log_prob(target));
  md::Adam adam(0.01);
  for (int step = 0; step < 50; ++step) adam.step(objective({x, md::Rows(y, 2)}));
  md::save(folder / "containers.h5", network);

  for (const auto& [path, parameter] : network.parameters()) std::cerr << path << "\n";
  std::cout << std::setprecision(17) << "loss " << objective({x, md::Rows(y, 2)}).loss() << "\n";
}
