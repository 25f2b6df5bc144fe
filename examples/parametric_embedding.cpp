// An embedding in the manner of Parametric UMAP (Sainburg, McInnes and Gentner, 2021). An encoder and a decoder are
// models of their own, and parts of a larger one with named outputs and a weighted loss for each.
// Usage: parametric_embedding FOLDER [POINTS]
#include <Eigen/Core>
#include <algorithm>
#include <iomanip>
#include <iostream>
#include <mixden/mixden.hpp>
#include <numbers>
#include <numeric>

namespace md = mixden;

constexpr int dimensions = 8;

/// Points along a closed curve that winds through all dimensions.
Eigen::MatrixXd curve(int count) {
  Eigen::MatrixXd points(count, dimensions);
  for (int i = 0; i < count; ++i) {
    for (int turns = 1; turns <= dimensions / 2; ++turns) {
      const double angle = 2 * std::numbers::pi * turns * i / count;
      points(i, 2 * turns - 2) = std::cos(angle);
      points(i, 2 * turns - 1) = std::sin(angle);
    }
  }
  return points;
}

/// The indices of the `count` points nearest to point `of`.
std::vector<int> neighbours(const Eigen::MatrixXd& points, int of, int count) {
  const Eigen::VectorXd distances = (points.rowwise() - points.row(of)).rowwise().squaredNorm();
  std::vector<int> order(points.rows());
  std::iota(order.begin(), order.end(), 0);
  std::erase(order, of);
  std::ranges::sort(order, {}, [&](int other) { return distances(other); });
  order.resize(count);
  return order;
}

/// Two points are joined with probability 1 / (1 + d²), which has the logit −log d².
md::Model join(const md::Model& encoder, const md::Model& decoder) {
  const md::Tensor from = md::Input(dimensions);
  const md::Tensor to = md::Input(dimensions);
  const md::Tensor z = encoder(from);
  const md::Tensor logit = -md::log(md::sum(md::square(z - encoder(to))) + 1e-4);
  return {{from, to}, {{"edge", logit}, {"reconstruction", decoder(z)}}};
}

int main(int argc, char** argv) {
  const std::filesystem::path folder = argc > 1 ? argv[1] : ".";
  const int count = argc > 2 ? std::stoi(argv[2]) : 200;
  const Eigen::MatrixXd points = curve(count);

  // Each point is paired with its neighbours, and with as many random others.
  const int near = std::max(1, count / 30);
  md::Generator generator{1};
  std::vector<int> from;
  std::vector<int> to;
  std::vector<double> is_edge;
  for (int i = 0; i < count; ++i) {
    for (const int neighbour : neighbours(points, i, near)) {
      from.insert(from.end(), {i, i});
      to.insert(to.end(), {neighbour, static_cast<int>((i + 1 + generator.below(count - 1)) % count)});
      is_edge.insert(is_edge.end(), {1, 0});
    }
  }
  const Eigen::MatrixXd first = points(from, Eigen::all);
  const Eigen::MatrixXd second = points(to, Eigen::all);

  const md::Sequential encoder({md::Input(dimensions), md::Dense(64, md::elu), md::Dense(2)}, {.name = "encoder"});
  const md::Sequential decoder({md::Input(2), md::Dense(64, md::tanh), md::Dense(64, md::tanh), md::Dense(dimensions)},
                               {.name = "decoder"});
  md::Model whole = join(encoder, decoder);
  const md::Loss loss = md::losses::weighted(
      {{"edge", md::losses::binary_cross_entropy(), 1.0}, {"reconstruction", md::losses::squared_error(), 0.5}});
  const md::History history = md::fit(whole, {first, second}, {is_edge, first},
                                      {.epochs = 200, .batch_size = 64, .loss = loss, .optimizer = md::Adam(0.003)});

  md::save(folder / "whole.h5", whole);
  md::save(folder / "encoder.h5", encoder);
  md::save(folder / "decoder.h5", decoder);
  std::cout << std::setprecision(17) << "first_loss " << history["loss"].front() << "\nlast_loss "
            << history["loss"].back() << "\n";
}
