// Twenty mixtures in one joint distribution, built by a lambda. The model is saved after every epoch, and a program
// without the lambda can load it.
// Usage: joint_of_mixtures FOLDER
#include <Eigen/Core>
#include <iomanip>
#include <iostream>
#include <mixden/mixden.hpp>

namespace md = mixden;

constexpr int targets = 20;

md::Model build_model() {
  const auto hidden = [](int units) {
    return md::Dense(units, md::elu,
                     {.kernel_initializer = md::initializers::he_normal(), .kernel_penalty = {.l2 = 0.01}});
  };
  const md::Tensor x = md::Input(1);
  const md::Tensor h = hidden(16)(hidden(32)(x));
  const auto branch = [&](const md::Activation& activation, const md::DenseOptions& options) {
    return md::Reshape({targets, 2})(md::Dense(2 * targets, activation, options)(h));
  };
  // Components that start in one place tend to stay together.
  const md::Initializer apart = [](std::span<double> bias, const md::Shape&, md::Generator&) {
    for (std::size_t k = 0; k < bias.size(); ++k) bias[k] = k % 2 == 0 ? -0.5 : 0.5;
  };
  const md::DistributionLayer head([](const md::Tensor& logits, const md::Tensor& locs, const md::Tensor& scales) {
    std::vector<md::Distribution> parts(targets);
    for (int d = 0; d < targets; ++d) {
      parts[d] = md::MixtureSameFamily(md::Categorical::from_logits(logits[d]), md::Normal(locs[d], scales[d]));
    }
    return md::Blockwise(md::JointSequential(parts));
  });
  return {x,
          head(branch(md::linear, {.name = "logits"}), branch(md::linear, {.name = "locs", .bias_initializer = apart}),
               branch(md::softplus, {.name = "scales"}))};
}

int main(int argc, char** argv) {
  const std::filesystem::path folder = argc > 1 ? argv[1] : ".";

  // Each target lies near x + 1 or near x − 1.
  md::Generator generator{1};
  const Eigen::VectorXf x = Eigen::VectorXf::LinSpaced(2000, -1, 1);
  Eigen::MatrixXd y(x.size(), targets);
  for (Eigen::Index row = 0; row < y.rows(); ++row) {
    for (double& value : y.row(row))
      value = x(row) + (generator.uniform() < 0.5 ? 1.0 : -1.0) + 0.2 * generator.normal();
  }

  md::Model model = build_model();
  std::cerr << model.summary();
  const md::History history = md::fit(model, x, y,
                                      {.epochs = 40,
                                       .validation_split = 0.1,
                                       .optimizer = md::Adam(0.005),
                                       .callbacks = {md::Checkpoint(folder / "joint.h5")}});

  const std::vector<float> new_x{0.25F};
  std::cout << std::setprecision(17) << "val_loss " << history["val_loss"].back() << "\n"
            << "upper_quartile " << model.predict(new_x).quantile(0.75).at(0, 7) << "\n";
}
