#include "distributions/bijectors/spline.hpp"

#include <algorithm>

#include "distributions/bijectors/bijector.hpp"
#include "distributions/combinators/transformed.hpp"
#include "mixden/combinators.hpp"

namespace mixden::detail {
namespace formulas {
namespace {

/// The spline between two points (Gregory and Delbourgo, 1982), and the straight lines that continue it. `t` runs from
/// 0 to 1 between them.
template <class T>
struct Bin {
  T x0;
  T x1;
  T y0;
  T y1;
  T slope0;
  T slope1;

  static T clamped(const T& value, const T& low, const T& high) {
    return where(value < low, low, where(high < value, high, value));
  }

  T secant() const { return (y1 - y0) / (x1 - x0); }

  T forward(const T& x) const {
    const T inside = clamped(x, x0, x1);
    const T t = (inside - x0) / (x1 - x0);
    const T s = secant();
    const T share = t * (s * t + slope0 * (1.0 - t)) / (s + (slope0 + slope1 - 2.0 * s) * t * (1.0 - t));
    return clamped(y0 + (y1 - y0) * share, y0, y1) + (x - inside) * where(x < x0, slope0, slope1);
  }

  /// x, and log |dx / dy|.
  std::pair<T, T> inverse(const T& y) const {
    const T inside = clamped(y, y0, y1);
    const T share = (inside - y0) / (y1 - y0);
    const T s = secant();
    // The odds t / (1 − t) solve a quadratic. Of the two forms of its root, this takes the one that does not cancel.
    const T b = slope0 * (1.0 - share) - slope1 * share;
    const T root = sqrt(square(b) + 4.0 * square(s) * share * (1.0 - share));
    const T rising = where(b > 0.0, 2.0 * s * share, root - b);
    const T t = rising / (rising + where(b > 0.0, root + b, 2.0 * s * (1.0 - share)));
    const T both = t * (1.0 - t);
    const T slope = (slope1 * square(t) + 2.0 * s * both + slope0 * square(1.0 - t)) *
                    square(s / (s + (slope0 + slope1 - 2.0 * s) * both));
    return {clamped(x0 + (x1 - x0) * t, x0, x1) + (y - inside) / slope, -log(slope)};
  }
};

/// The bin whose `edges` hold the value, or the nearest.
Bin<Tensor> bin_of(const Spline& spline, const Tensor& edges, const Tensor& value) {
  const int bins = edges.shape().back() - 1;
  Tensor is_own{1.0};
  if (bins > 1) {
    const Tensor passed = slice(edges, 1, bins) <= expand_dims(value, -1);
    is_own = concatenate({is_own, passed}) - concatenate({passed, Tensor{0.0}});
  }
  const auto end = [&](const Tensor& points, int side) { return sum(is_own * slice(points, side, bins + side)); };
  return {end(spline.x, 0), end(spline.x, 1),      end(spline.y, 0),
          end(spline.y, 1), end(spline.slopes, 0), end(spline.slopes, 1)};
}

class SplineBijector final : public BijectorImpl {
 public:
  explicit SplineBijector(int points)
      : BijectorImpl(fmt::format("spline {}", points), {},
                     {{"x", domains::finite, 1, points},
                      {"y", domains::finite, 1, points},
                      {"slopes", domains::positive, 1, points}}),
        points_(points) {
    require(points >= 2, "the number of a spline's points", points, "at least 2");
  }

  bool accepts(const double* p) const override {
    const auto ascends = [&](const double* first) {
      return std::adjacent_find(first, first + points_, std::greater_equal()) == first + points_;
    };
    return BijectorImpl::accepts(p) && ascends(p) && ascends(p + points_);
  }

  void add_knots(const double* p, std::vector<double>& knots) const override {
    knots.insert(knots.end(), p + points_, p + 2 * points_);
  }

 private:
  Tensor apply(Function function, const Tensor* p, const Tensor& argument) const override {
    const auto slot = [&](int k) { return stack(std::vector(p + k * points_, p + (k + 1) * points_)); };
    const Spline spline{slot(0), slot(1), slot(2)};
    if (function == Function::forward) return spline.forward(argument);
    const Spline::Inverse inverse = spline.inverse(argument);
    return function == Function::inverse ? inverse.x : inverse.log_jacobian;
  }

  double apply(Function function, const double* p, double argument) const override {
    const double* edges = function == Function::forward ? p : p + points_;
    const double* x = p + (std::upper_bound(edges + 1, edges + points_ - 1, argument) - edges - 1);
    const double* y = x + points_;
    const double* slopes = y + points_;
    const Bin<double> bin{x[0], x[1], y[0], y[1], slopes[0], slopes[1]};
    if (function == Function::forward) return bin.forward(argument);
    return function == Function::inverse ? bin.inverse(argument).first : bin.inverse(argument).second;
  }

  int points_;
};

}  // namespace
}  // namespace formulas

void Spline::check_shapes() const {
  const Shape points = x.rank() == 0 ? Shape{1} : take_last(x.shape(), 1);
  if (points[0] >= 2 && take_last(y.shape(), 1) == points && take_last(slopes.shape(), 1) == points) return;
  fail<ShapeError>("spline: x, y and slopes have the shapes {}, {} and {}; all must end in one extent of at least 2",
                   to_string(x.shape()), to_string(y.shape()), to_string(slopes.shape()));
}

Tensor Spline::forward(const Tensor& value) const { return formulas::bin_of(*this, x, value).forward(value); }

Spline::Inverse Spline::inverse(const Tensor& value) const {
  const auto [source, log_jacobian] = formulas::bin_of(*this, y, value).inverse(value);
  return {source, log_jacobian};
}

BijectorPointer make_spline_bijector(const Spec& spec) {
  const auto parameter = [&](const char* name) {
    if (!spec.parameters.contains(name)) fail<ArgumentError>("a spline needs the parameter {}", name);
    return spec.parameters.at(name);
  };
  Spline{parameter("x"), parameter("y"), parameter("slopes")}.check_shapes();
  const int points = parameter_size(spec, "x", 1);
  for (const char* name : {"x", "y"}) {
    check_derived(
        {parameter(name)}, [=](const auto& p) { return slice(p[0], 1, points) - slice(p[0], 0, points - 1); },
        domains::positive, fmt::format("spline: the step from one {} to the next", name));
  }
  return std::make_shared<formulas::SplineBijector>(points);
}

BijectorPointer read_spline_bijector(Words& words) { return std::make_shared<formulas::SplineBijector>(words.count()); }

}  // namespace mixden::detail

mixden::Bijector mixden::Bijector::spline(const Tensor& x, const Tensor& y, const Tensor& slopes) {
  return Bijector(detail::transforming("spline", {{"x", x}, {"y", y}, {"slopes", slopes}}));
}
