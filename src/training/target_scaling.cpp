#include "training/target_scaling.hpp"

#include <limits>

#include "core/moments.hpp"
#include "mixden/cluster.hpp"
#include "runtime/steps.hpp"

namespace mixden::detail {
namespace {

Moments over_ranks(const Moments& own, Cluster& cluster) {
  // Each rank fills its own three places, so the sum hands them round.
  std::vector<double> all(std::size_t{3} * cluster.size());
  const std::span mine = std::span(all).subspan(std::size_t{3} * cluster.rank(), 3);
  mine[0] = static_cast<double>(own.weight);
  mine[1] = static_cast<double>(own.mean);
  mine[2] = static_cast<double>(own.squares);
  cluster.sum(all);
  Moments total;
  for (std::size_t k = 0; k < all.size(); k += 3) total.add({all[k], all[k + 1], all[k + 2]});
  return total;
}

}  // namespace

Scaling target_scaling(Dataset& data, std::span<const Tensor> inputs, std::size_t target, int coordinates,
                       bool weighted, Cluster* cluster) {
  const std::vector<bool> is_training = data.split().training_marks();
  const int width = inputs[target].size();
  std::vector<Moments> moments(coordinates);
  data.visit([&](std::span<const Feed> feeds, std::size_t first) {
    const Steps steps(inputs, feeds);
    for (std::size_t row = 0; row < feeds[target].table.rows(); ++row) {
      const double weight = !is_training[first + row] ? 0 : weighted ? feeds.back().table(row, 0) : 1;
      for (int step = 0; step < steps.count() && weight > 0; ++step) {
        if (steps.is_padding(row, step)) continue;
        for (int k = 0; k < width; ++k) {
          const double value = feeds[target].table(row, step * width + k);
          if (std::isfinite(value)) moments[k % coordinates].add(value, weight);
        }
      }
    }
  });
  const double epsilon = inputs[target].dtype() == float32 ? std::numeric_limits<float>::epsilon()
                                                           : std::numeric_limits<double>::epsilon();
  Scaling scaling;
  for (const Moments& own : moments) {
    const Moments all = cluster ? over_ranks(own, *cluster) : own;
    scaling.mean.push_back(static_cast<double>(all.mean));
    // A constant target needs a unit that its own size does not round away.
    scaling.stddev.push_back(all.stddev(epsilon).value_or(std::max(1.0, std::abs(scaling.mean.back()) / 1000)));
  }
  return scaling;
}

}  // namespace mixden::detail
