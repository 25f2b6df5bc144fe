#include "distributions/families/sampled.hpp"

#include <algorithm>

#include "distributions/numerics/formulas.hpp"
#include "distributions/registry.hpp"

namespace mixden::detail::formulas {
namespace {

constexpr int measures = 3;

/// The scale of the exponential tails, from the range of the draws. For normal draws it roughly matches the normal's
/// own decay at the ends of that range.
template <class T>
T tail_scale(const T& first, const T& last) {
  return (last - first) / 20.0 + 1e-12 * (1e-12 + abs(first));
}

/// The cdf before any rounding.
struct Polyline {
  std::span<const double> x;
  std::span<const double> cdf;

  double scale() const { return tail_scale(x.front(), x.back()); }

  /// The position of the first point above the value; unless `beyond`, a point at the value counts too.
  std::size_t next(double value, bool beyond) const {
    return (beyond ? std::ranges::upper_bound(x, value) : std::ranges::lower_bound(x, value)) - x.begin();
  }

  double log_tail(double value, Tail tail) const {
    const std::size_t k = next(value, cuts_above(tail));
    if (k == 0 || k == x.size()) {
      const double outer =
          k == 0 ? log(cdf.front()) - (x.front() - value) / scale() : log1p(-cdf.back()) - (value - x.back()) / scale();
      return is_upper(tail) == (k > 0) ? outer : log1mexp(outer);
    }
    const double below = std::lerp(cdf[k - 1], cdf[k], (value - x[k - 1]) / (x[k] - x[k - 1]));
    return is_upper(tail) ? log1p(-below) : log(below);
  }

  double log_density(double value) const {
    const std::size_t k = next(value, value == x.front());
    if (k == 0 || k == x.size()) return log_tail(value, k == 0 ? Tail::below : Tail::above) - log(scale());
    return log((cdf[k] - cdf[k - 1]) / (x[k] - x[k - 1]));
  }

  double quantile(Level level) const {
    const double probability = exp(level.below);
    if (level.below < log(cdf.front())) return x.front() + scale() * (level.below - log(cdf.front()));
    if (level.above < log1p(-cdf.back())) return x.back() - scale() * (level.above - log1p(-cdf.back()));
    const std::size_t k = std::ranges::lower_bound(cdf, probability) - cdf.begin();
    if (k == 0 || k == x.size()) return k == 0 ? x.front() : x.back();
    return std::lerp(x[k - 1], x[k], (probability - cdf[k - 1]) / (cdf[k] - cdf[k - 1]));
  }
};

/// Parameters: the values, then the cdf at each.
class SampledLaw final : public Law {
 public:
  SampledLaw(int points, Measure measure) : points_(points), measure_(measure) {}

  std::string name() const override { return fmt::format("sampled {} {}", points_, static_cast<int>(measure_)); }
  int arity() const override { return size_of({2, points_}); }
  Measure measure() const override { return measure_; }

  bool accepts(const double* p) const override {
    const auto [x, cdf] = line(p);
    return std::all_of(p, p + arity(), [](double value) { return std::isfinite(value); }) &&
           std::ranges::is_sorted(x) && std::ranges::is_sorted(cdf) && cdf.front() >= 0 && cdf.back() <= 1;
  }

  Interval support(const double* p) const override {
    const auto [x, cdf] = line(p);
    const double margin = is_rounded() ? 0.5 : 0;
    return {cdf.front() > 0 ? -inf : x.front() + margin, cdf.back() < 1 ? inf : x.back() - margin};
  }

  double log_prob(const double* p, double x, Part part) const override {
    if (part != Part::mass) return is_rounded() ? -inf : line(p).log_density(x);
    if (measure_ == Measure::density || !(is_rounded() || std::ranges::count(line(p).x, x) > 1)) return -inf;
    return log_between<double>([&](double y, Tail tail) { return log_tail(p, y, tail); }, x, Tail::at_least, x,
                               Tail::at_most);
  }

  double log_tail(const double* p, double x, Tail tail) const override {
    return line(p).log_tail(is_rounded() ? last_count(x, tail) + 0.5 : x, tail);
  }

  double guess(const double* p, Level level) const override { return quantile(p, level); }

  double quantile(const double* p, Level level) const override {
    const double x = line(p).quantile(level);
    return is_rounded() ? std::max(std::ceil(x - 0.5) + 0.0, support(p).low) : x;
  }

  void add_knots(const double* p, std::span<const Level> levels, std::vector<double>& knots) const override {
    Law::add_knots(p, levels, knots);
    if (!is_rounded()) knots.insert(knots.end(), p, p + points_);
  }

  void add_atoms(const double* p, Interval window, std::vector<Atom>& atoms) const override {
    if (measure_ != Measure::mixed) return Law::add_atoms(p, window, atoms);
    const auto [x, cdf] = line(p);
    for (int k = 1; k < points_; ++k) {
      if (x[k - 1] == x[k] && window.low <= x[k] && x[k] <= window.high)
        atoms.push_back({x[k], log(cdf[k] - cdf[k - 1])});
    }
  }

 private:
  bool is_rounded() const { return measure_ == Measure::masses; }
  Polyline line(const double* p) const { return {{p, p + points_}, {p + points_, p + 2 * points_}}; }

  int points_;
  Measure measure_;
};

class SampledImpl final : public DistributionImpl {
 public:
  explicit SampledImpl(Spec spec)
      : DistributionImpl(std::move(spec)),
        x_(take("values", domains::finite, 1)),
        cdf_(take("cdf", domains::probability, 1)),
        moments_(take("moments", domains::number, 1)),
        points_(x_.shape().back()) {
    expect_parts(0);
    compute_in_float64();
    const int measure = option("measure");
    require(measure >= 0 && measure < measures, "sampled: the measure", measure, "0, 1 or 2");
    measure_ = static_cast<Measure>(measure);
    if (points_ < 2 || cdf_.shape().back() != points_ || moments_.shape().back() != 4)
      fail<ShapeError>("sampled needs two or more values, the cdf at each, and four moments");
  }

  Measure measure(int) const override { return measure_; }

  Likelihood likelihood(const Observation& observation) const override {
    const Tensor y = suit(observation.low);
    if (measure_ == Measure::masses) {
      const auto tail = [&](const Tensor& x, Tail which) { return log_tail(x, which); };
      return scalar_likelihood(observation, {log_between<Tensor>(tail, y, Tail::at_least, y, Tail::at_most), 1.0});
    }
    const Tensor at = expand_dims(y, -1);
    const Tensor width = ends(x_) - starts(x_);
    const Tensor rise = ends(cdf_) - starts(cdf_);
    const Tensor holds = ((starts(x_) < at) + equal(starts(x_), at) * expand_dims(equal(y, first(x_)), -1)) *
                         (at <= ends(x_)) * (width > 0.0);
    const Tensor outer = where(y < first(x_), log(first(cdf_)) - below(y), log1p(-last(cdf_)) - above(y));
    const Tensor density = where(sum(holds), log(sum(where(holds, rise / width, 0.0))), outer - log(scale()));
    if (measure_ == Measure::density) return scalar_likelihood(observation, {density, 0.0});
    const Tensor mass = sum(rise * equal(starts(x_), at) * equal(width, 0.0));
    return scalar_likelihood(observation, {where(mass, log(mass), density), mass > 0.0});
  }

  Tensor log_tail(const Tensor& value, Tail tail) const override {
    const Tensor y = measure_ == Measure::masses ? last_count(suit(value), tail) + 0.5 : suit(value);
    const Tensor passed = shares_below(y, cuts_above(tail));
    const Tensor rise = ends(cdf_) - starts(cdf_);
    const Tensor total =
        is_upper(tail)
            ? -first(cdf_) * expm1(-below(y)) + sum(rise * (1.0 - passed)) + (1.0 - last(cdf_)) * exp(-above(y))
            : first(cdf_) * exp(-below(y)) + sum(rise * passed) - (1.0 - last(cdf_)) * expm1(-above(y));
    return minimum(log(total), 0.0);
  }

  // The integral of a squared line over each cell, on each side of the value. The tails hold too little to count.
  Tensor crps(const Tensor& value) const override {
    if (measure_ == Measure::masses) return DistributionImpl::crps(value);
    const Tensor y = suit(value);
    const Tensor passed = shares_below(y, true);
    const Tensor middle = starts(cdf_) + passed * (ends(cdf_) - starts(cdf_));
    const auto mean_square = [](const Tensor& a, const Tensor& b) { return (square(a) + a * b + square(b)) / 3.0; };
    return sum((ends(x_) - starts(x_)) * (passed * mean_square(starts(cdf_), middle) +
                                          (1.0 - passed) * mean_square(1.0 - middle, 1.0 - ends(cdf_)))) +
           scale() * (below(y) + above(y));
  }

  Tensor mean() const override { return select(moments_, 0); }
  Tensor variance() const override { return select(moments_, 1); }

  PackedLaw law() const override {
    return {std::make_shared<SampledLaw>(points_, measure_), concatenate({suit(x_), suit(cdf_)})};
  }

 private:
  static Tensor first(const Tensor& points) { return select(points, 0); }
  static Tensor last(const Tensor& points) { return select(points, -1); }
  Tensor starts(const Tensor& points) const { return slice(points, 0, points_ - 1); }
  Tensor ends(const Tensor& points) const { return slice(points, 1, points_); }
  Tensor scale() const { return tail_scale(first(x_), last(x_)); }
  /// How many scales a value lies beyond an end.
  Tensor below(const Tensor& y) const { return maximum(first(x_) - y, 0.0) / scale(); }
  Tensor above(const Tensor& y) const { return maximum(y - last(x_), 0.0) / scale(); }

  /// How much of each cell lies below the value.
  Tensor shares_below(const Tensor& y, bool or_at) const {
    const Tensor reach = expand_dims(y, -1) - starts(x_);
    const Tensor width = ends(x_) - starts(x_);
    return where(width, minimum(maximum(reach / width, 0.0), 1.0), or_at ? reach >= 0.0 : reach > 0.0);
  }

  Tensor x_;
  Tensor cdf_;
  Tensor moments_;
  int points_;
  Measure measure_ = Measure::density;
};

}  // namespace
}  // namespace mixden::detail::formulas

namespace mixden::detail {

Distribution make_sampled(Spec spec) { return make<formulas::SampledImpl>(std::move(spec)); }

LawPointer read_sampled_law(Words& words) {
  const int points = words.count();
  return std::make_shared<formulas::SampledLaw>(points, static_cast<Measure>(words.index(formulas::measures)));
}

Distribution sampled(const Tensor& values, const Tensor& cdf, const Tensor& moments, Measure measure) {
  return make_sampled({.kind = "sampled",
                       .parameters = {{"values", values}, {"cdf", cdf}, {"moments", moments}},
                       .options = {{"measure", static_cast<int>(measure)}}});
}

}  // namespace mixden::detail
