// Shapley values by sampling (Štrumbelj and Kononenko, 2014). Another row takes on this row's features one by one, in a
// random order and then in the reverse order, and each feature is credited with the change that it makes. The changes
// along a path add up to the whole difference, so the sum is exact however few paths there are.
#include "estimator/explain/contributions.hpp"

#include <algorithm>
#include <numbers>

#include "core/fail.hpp"
#include "core/shapes.hpp"
#include "estimator/explain/feature.hpp"

namespace mixden::detail {
namespace {

std::vector<int> shuffled(std::size_t count, Generator& generator) {
  std::vector<int> order = iota(static_cast<int>(count));
  for (std::size_t k = count; k > 1; --k) std::swap(order[k - 1], order[generator.below(k)]);
  return order;
}

/// The centre, spread and tail of `one`. For classes the centre is the probability of the class that is likeliest in
/// `own`, the row being explained. An angle is taken within half a turn of that row's.
Aspects aspects_of(const Measurement& one, const Measurement& own, const Gauge& gauge) {
  if (gauge.has_tail()) return {one.place[0], one.spread, one.tail};
  if (gauge.kind() == Gauge::Kind::classes)
    return {one.place[std::ranges::max_element(own.place) - own.place.begin()], one.spread};
  const double direction = std::atan2(own.place[1], own.place[0]);
  const double turn = std::atan2(one.place[1], one.place[0]) - direction;
  return {direction + std::remainder(turn, 2 * std::numbers::pi), one.spread};
}

void add_share(Aspects& sum, const Aspects& one, double share) {
  sum.centre += share * one.centre;
  sum.spread += share * one.spread;
  if (one.tail) sum.tail = sum.tail.value_or(0) + share * *one.tail;
}

}  // namespace

RowExplanation contributions_to(const Specimen& row, const Gauge& gauge, const Schema& schema,
                                std::span<const Specimen* const> others, std::uint64_t seed) {
  const std::vector<Feature> features = Feature::all_of(schema.encoder());
  const std::size_t steps = features.size();
  others = others.first(std::min(others.size(), std::clamp<std::size_t>(gauge.pace() / steps, 32, 2000)));
  double weight = 0;
  for (const Specimen* other : others) weight += other->weight;
  // If the table has few rows, each starts several paths.
  const std::size_t rounds = 1 + 31 / others.size();

  const Measurement own = gauge(row.x, false)[0];
  RowExplanation result{0, {}, {}, aspects_of(own, own, gauge), gauge.names()};
  if (gauge.kind() == Gauge::Kind::classes) {
    const std::string& likeliest = gauge.classes()[std::ranges::max_element(own.place) - own.place.begin()];
    result.names.centre = fmt::format("probability of \"{}\"", likeliest);
  }
  for (const Feature& feature : features) result.features.push_back({feature.name(), feature.label(row)});

  struct Path {
    std::vector<int> order;
    double share;
  };
  std::vector<Path> paths;
  std::vector<double> x;
  const auto follow_paths = [&] {
    const std::vector<Measurement> all = gauge(x, false);
    for (auto at = all.begin(); const auto& [order, share] : paths) {
      add_share(result.typical, aspects_of(*at, own, gauge), share);
      for (const int feature : order) {
        Aspects change = feature == order.back() ? result.prediction : aspects_of(at[1], own, gauge);
        add_share(change, aspects_of(*at++, own, gauge), -1);
        add_share(result.features[feature].aspects, change, share);
      }
    }
    paths.clear();
    x.clear();
  };
  Generator generator{mix(seed, "orders")};
  for (std::size_t k = 0; k < rounds * others.size(); ++k) {
    const Specimen& other = *others[k % others.size()];
    std::vector<int> order = shuffled(steps, generator);
    for (int way = 0; way < 2; ++way) {
      std::vector<double> changing = other.x;
      for (const int feature : order) {
        x.insert(x.end(), changing.begin(), changing.end());
        features[feature].copy(row, changing.data());
      }
      paths.push_back({order, other.weight / weight / static_cast<double>(2 * rounds)});
      std::ranges::reverse(order);
    }
    if (paths.size() * steps >= schema.block_rows()) follow_paths();
  }
  follow_paths();
  std::ranges::sort(result.features, {}, [](const Contribution& each) {
    return std::pair(-std::abs(each.aspects.centre), std::string_view(each.name));
  });
  return result;
}

}  // namespace mixden::detail
