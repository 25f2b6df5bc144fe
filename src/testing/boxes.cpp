#include "testing/boxes.hpp"

#include <algorithm>
#include <cmath>

#include "mixden/operations.hpp"

namespace mixden::detail {

BoxEstimates estimate_box(const Distribution& distribution, const std::vector<std::vector<double>>& coordinates,
                          int off_centre, Generator& generator) {
  const int size = static_cast<int>(coordinates.size());
  const std::size_t count = coordinates[0].size();
  std::vector<Interval> box;
  double log_volume = 0;
  for (int i = 0; i < size; ++i) {
    std::vector<double> sorted = coordinates[i];
    std::ranges::sort(sorted);
    const auto at = [&](double level) { return sorted[static_cast<std::size_t>(level * static_cast<double>(count))]; };
    box.push_back(i == off_centre                ? Interval{at(0.03), at(0.6)}
                  : i == (off_centre + 1) % size ? Interval{at(0.25), at(0.97)}
                                                 : Interval{at(0.03), at(0.97)});
    log_volume += std::log(box[i].high - box[i].low);
  }
  std::vector<double> points;
  double share = 0;
  for (std::size_t k = 0; k < count; ++k) {
    bool is_inside = true;
    for (int i = 0; i < size; ++i) {
      points.push_back(std::lerp(box[i].low, box[i].high, generator.uniform()));
      is_inside = is_inside && box[i].low < coordinates[i][k] && coordinates[i][k] <= box[i].high;
    }
    share += is_inside ? 1 / static_cast<double>(count) : 0;
  }
  const Tensor heights = distribution.log_prob(Tensor::per_row(Rows(points, size), distribution.event_shape()));
  return {exp(heights + log_volume).values(), {share, std::sqrt(share * (1 - share) / static_cast<double>(count))}};
}

}  // namespace mixden::detail
