#include "distributions/queries/ascent.hpp"

#include <algorithm>
#include <numeric>

#include "distributions/combinators/mixture_law.hpp"
#include "distributions/numerics/formulas.hpp"

namespace mixden::detail {
namespace {

using Vector = std::vector<double>;

Vector difference(Vector a, const Vector& b) {
  std::ranges::transform(a, b, a.begin(), std::minus());
  return a;
}

/// A scalar law with its parameters.
struct Coordinate {
  LawPointer law;
  const double* p;

  double log_prob(double x) const {
    const double mass = law->log_prob(p, x, Law::Part::mass);
    return mass > -INFINITY ? mass : law->log_prob(p, x, Law::Part::wrapped);
  }
};

struct Product {
  double log_weight;
  std::vector<Coordinate> coordinates;

  /// Poles are cut off, so that they cannot meet a density of 0 in a NaN.
  double log_prob(const Vector& x, std::size_t left_out) const {
    double total = log_weight;
    for (std::size_t i = 0; i < x.size(); ++i)
      total += i == left_out ? 0 : std::min(coordinates[i].log_prob(x[i]), 1e3);
    return total;
  }
};

/// Moves a coordinate to the nearest peak along its line that is no lower. Returns whether that is a point mass.
bool ascend(const std::vector<Product>& products, Vector& x, std::size_t i) {
  Vector p;
  std::vector<LawPointer> laws;
  for (const Product& product : products) {
    p.push_back(product.log_prob(x, i));
    laws.push_back(product.coordinates[i].law);
  }
  const double total = std::accumulate(p.begin(), p.end(), -formulas::inf, formulas::log_add);
  if (!std::isfinite(total)) return false;
  for (double& weight : p) weight = weight - total < -40 ? 0 : std::exp(weight - total);
  for (const Product& product : products)
    p.insert(p.end(), product.coordinates[i].p, product.coordinates[i].p + product.coordinates[i].law->arity());
  const Coordinate line{mixture_law(static_cast<int>(laws.size()), laws), p.data()};
  const double height = line.log_prob(x[i]) - 1e-9;
  const std::vector<Mode> peaks = modes_of(*line.law, line.p);
  if (peaks.empty()) return false;
  const Mode& nearest = *std::ranges::min_element(
      peaks, {}, [&](const Mode& peak) { return std::pair(peak.log_prob < height, std::abs(peak.value[0] - x[i])); });
  x[i] = nearest.value[0];
  return nearest.masses > 0;
}

Mode climb(const std::vector<Product>& products, Mode mode,
           const std::function<bool(const Vector&, const Vector&, double)>& near) {
  for (int sweep = 0; sweep < 200; ++sweep) {
    const Vector before = mode.value;
    mode.masses = 0;
    for (std::size_t i = 0; i < before.size(); ++i) mode.masses += ascend(products, mode.value, i) ? 1 : 0;
    if (near(before, mode.value, 1e-8)) break;
  }
  mode.log_prob = -INFINITY;
  for (const Product& product : products)
    mode.log_prob = formulas::log_add(mode.log_prob, product.log_prob(mode.value, mode.value.size()));
  return mode;
}

}  // namespace

std::vector<Mode> climb_coordinates(const double* p, const std::vector<std::vector<LawPointer>>& laws, int starts) {
  std::vector<Product> products;
  for (const std::vector<LawPointer>& component : laws) {
    Product& product = products.emplace_back(Product{*p++, {}});
    for (const LawPointer& law : component) product.coordinates.push_back({law, std::exchange(p, p + law->arity())});
    if (product.log_weight == -INFINITY) products.pop_back();
  }
  std::vector<Mode> modes;
  for (const Product& product : products) {
    std::vector<Mode> own{{{}, 0}};
    Vector widths;
    for (const auto& [law, parameters] : product.coordinates) {
      own = combine(own, modes_of(*law, parameters), starts);
      widths.push_back(law->quantile(parameters, level_of(0.6)) - law->quantile(parameters, level_of(0.4)));
    }
    const auto near = [&](const Vector& a, const Vector& b, double share) {
      const Vector apart = difference(a, b);
      return std::ranges::equal(apart, widths,
                                [=](double gap, double width) { return std::abs(gap) <= share * width; });
    };
    for (const Mode& start : own) {
      const Mode mode = climb(products, start, near);
      if (std::ranges::none_of(modes, [&](const Mode& known) { return near(known.value, mode.value, 1e-4); }))
        modes.push_back(mode);
    }
  }
  rank(modes);
  return modes;
}

std::vector<Mode> combine(const std::vector<Mode>& first, const std::vector<Mode>& second, int count) {
  std::vector<Mode> both;
  // Both lists are ranked, so the pair (i, j) has (i + 1)(j + 1) − 1 pairs above it.
  for (int i = 0; i < std::ssize(first); ++i) {
    for (int j = 0; j < std::ssize(second) && j < count / (i + 1); ++j) {
      Mode& mode = both.emplace_back(
          Mode{first[i].value, first[i].log_prob + second[j].log_prob, first[i].masses + second[j].masses});
      mode.value.insert(mode.value.end(), second[j].value.begin(), second[j].value.end());
    }
  }
  rank(both);
  both.resize(std::min<std::size_t>(both.size(), count));
  return both;
}

}  // namespace mixden::detail
