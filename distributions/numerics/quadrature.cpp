#include "distributions/numerics/quadrature.hpp"

#include <algorithm>
#include <boost/math/quadrature/gauss_kronrod.hpp>
#include <cmath>
#include <numeric>

// Boost's own driver asks each piece for a relative error, which pieces that do not matter cannot meet. So only its
// rules are used, with one tolerance for the whole.
namespace mixden::detail {
namespace {

struct Piece {
  double low;
  double high;
  Integral integral;

  bool operator<(const Piece& other) const { return integral.error < other.integral.error; }
};

Piece apply_rule(const Integrand& function, double low, double high) {
  using Kronrod = boost::math::quadrature::gauss_kronrod<double, 21>;
  using Gauss = boost::math::quadrature::gauss<double, 10>;
  const double centre = std::midpoint(low, high);
  const double radius = high / 2 - low / 2;
  Integral sum;
  double coarse = 0;
  for (std::size_t i = 0; i < Kronrod::abscissa().size(); ++i) {
    const double left = function(centre - radius * Kronrod::abscissa()[i]);
    const double right = i == 0 ? 0 : function(centre + radius * Kronrod::abscissa()[i]);
    sum.value += radius * Kronrod::weights()[i] * (left + right);
    sum.magnitude += radius * Kronrod::weights()[i] * (std::abs(left) + std::abs(right));
    if (i % 2 == 1) coarse += radius * Gauss::weights()[i / 2] * (left + right);
  }
  sum.error = std::isfinite(sum.value) ? std::abs(sum.value - coarse) : 0;
  return {low, high, sum};
}

/// Whether the piece covers so many orders of magnitude that the rule could miss what happens at its small end.
bool is_lopsided(double low, double high) { return (low > 0 && high > 1e3 * low) || (high < 0 && low < 1e3 * high); }

double split_point(double low, double high) {
  if (!is_lopsided(low, high)) return std::midpoint(low, high);
  return std::copysign(std::sqrt(std::abs(low)) * std::sqrt(std::abs(high)), low);
}

void add_pieces(const Integrand& function, double low, double high, std::vector<Piece>& pieces) {
  if (!is_lopsided(low, high)) {
    pieces.push_back(apply_rule(function, low, high));
    return;
  }
  add_pieces(function, low, split_point(low, high), pieces);
  add_pieces(function, split_point(low, high), high, pieces);
}

Integral total_of(const std::vector<Piece>& pieces) {
  Integral total;
  for (const Piece& piece : pieces) total += piece.integral;
  return total;
}

}  // namespace

Integral integrate(const Integrand& function, const std::vector<double>& knots, double other_magnitude) {
  std::vector<Piece> pieces;
  for (std::size_t i = 1; i < knots.size(); ++i) {
    if (knots[i - 1] < knots[i]) add_pieces(function, knots[i - 1], knots[i], pieces);
  }
  std::make_heap(pieces.begin(), pieces.end());
  Integral total = total_of(pieces);
  for (int split = 0; split < 2000 && total.error > 1e-10 * (total.magnitude + other_magnitude); ++split) {
    std::pop_heap(pieces.begin(), pieces.end());
    const auto [low, high, old] = pieces.back();
    pieces.pop_back();
    total += {-old.value, -old.magnitude, -old.error};
    const double middle = split_point(low, high);
    for (const Piece& half : {apply_rule(function, low, middle), apply_rule(function, middle, high)}) {
      total += half.integral;
      pieces.push_back(half);
      std::push_heap(pieces.begin(), pieces.end());
    }
  }
  return total_of(pieces);
}

Integral integrate_tail(const Integrand& function, double start, double width, double other_magnitude) {
  Integral total;
  double previous = NAN;
  for (int step = 0;; ++step, start += width, width *= 4) {
    const Integral piece = integrate(function, {std::min(start, start + width), std::max(start, start + width)},
                                     total.magnitude + other_magnitude);
    total += piece;
    if (!std::isfinite(total.value) || piece.magnitude <= 1e-17 * (total.magnitude + other_magnitude)) return total;
    const double ratio = piece.value / previous;
    previous = piece.value;
    // By now the offset of the start no longer shows in the ratio, and squares do not yet overflow.
    if (step >= 30 && !(std::abs(start) < 1e60)) {
      total.value += ratio < 1 - 1e-7 ? piece.value * ratio / (1 - ratio) : piece.value * INFINITY;
      return total;
    }
  }
}

}  // namespace mixden::detail
