#include "distributions/flat/quantiles_of_rows.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "distributions/flat/quantiles_of_rows.cpp"
#include <hwy/foreach_target.h>

#include "distributions/numerics/mixture_quantile-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace mixden::detail::HWY_NAMESPACE {
namespace {

/// One SIMD vector of rows of a mixture with a body and point masses. The body is a mixture of normals in a *place*:
/// the value itself, or for log-normals log(value − origin).
class Inflated : MixtureQuantile<double> {
  using Mask = hn::Mask<D>;

 public:
  HWY_INLINE Inflated(const Run& body, const Run& points, const Lines& item, std::size_t row)
      : body_(body),
        points_(points),
        lines_(item.item<double>(0)),
        normals_{lines_ + body.first,
                 lines_ + body.offset + body.arity - 2,
                 lines_ + body.offset + body.arity - 1,
                 body.arity,
                 body.size,
                 row},
        level_(lines_[item.inputs - 1] + row, item.rows - row),
        origin_(body.arity == 4 ? at(body.offset) : all(0)),
        total_(all(0)) {
    for (int k = 0; k < body.size; ++k) total_ = hn::Add(total_, normals_.weight(k));
  }

  HWY_INLINE V quantile(Scores& scores, double* scratch) const {
    const V wanted = hn::Mul(level_.tail, hn::NegMulAdd(level_.sign, all(jump_tolerance), all(1)));
    // The point masses on each side of the quantile. For an upper quantile, all values here are negated.
    V low = all(-INFINITY);
    V high = all(INFINITY);
    Level rest = level_;
    const Mask usual = is_usual();
    for (int j = 0; j < points_.size; ++j) {
      const V value = point(j);
      V before = all(0);
      V mass = all(0);
      Mask is_new = usual;
      for (int i = 0; i < points_.size; ++i) {
        before = hn::Add(before, hn::IfThenElseZero(hn::Lt(point(i), value), at(points_.first + i)));
        mass = hn::Add(mass, hn::IfThenElseZero(hn::Eq(point(i), value), at(points_.first + i)));
        if (i < j) is_new = hn::AndNot(hn::Eq(point(i), value), is_new);
      }
      // The members of an ensemble each bring the same points.
      if (hn::AllFalse(d, is_new)) continue;
      before = hn::Add(before, body_before(at(points_.offset + j)));
      const Mask is_passed = hn::And(is_new, hn::Lt(hn::Add(before, mass), wanted));
      rest.tail = hn::Sub(rest.tail, hn::IfThenElseZero(is_passed, mass));
      low = hn::IfThenElse(hn::And(is_new, hn::Lt(before, wanted)), hn::Max(low, value), low);
      high = hn::IfThenElse(hn::AndNot(is_passed, is_new), hn::Min(high, value), high);
    }
    const Mask is_in_body = hn::And(hn::Gt(rest.tail, all(least_sum)), hn::Lt(rest.tail, hn::Mul(total_, all(0.999))));
    const Mask is_open = hn::And(hn::And(usual, is_in_body), hn::Lt(low, high));
    rest.tail = hn::IfThenElse(is_open, rest.tail, all(NAN));
    const V place = solve(normals_, total_, rest, scores, scratch);
    const V found = hn::Mul(level_.sign, in_logs() ? hn::Add(origin_, exp(place)) : place);
    const V result = hn::IfThenElse(hn::Eq(low, high), low, minimum(maximum(found, low), high));
    return hn::IfThenElse(usual, hn::Add(hn::Mul(level_.sign, result), all(0)), all(NAN));
  }

 private:
  bool in_logs() const { return body_.family == FlatFamily::log_normal; }
  HWY_INLINE V at(int line) const { return load(lines_[line] + normals_.row); }
  HWY_INLINE V point(int j) const { return hn::Mul(level_.sign, at(points_.offset + j)); }

  /// The rows whose parameters are valid and flat, and whose level is not so extreme that sums would underflow.
  HWY_INLINE Mask is_usual() const {
    Mask usual = hn::And(hn::Gt(level_.tail, all(least_sum)), hn::IsFinite(origin_));
    for (int k = 0; k < body_.size; ++k) {
      const V scale = normals_.scale(k);
      usual = hn::And(hn::And(usual, hn::Ge(normals_.weight(k), all(0))), hn::IsFinite(normals_.loc(k)));
      usual = hn::And(usual, hn::And(hn::Gt(scale, all(1e-290)), hn::IsFinite(scale)));
      if (body_.arity < 4) continue;
      const int own = body_.offset + 4 * k;
      usual = hn::And(usual, hn::And(hn::Eq(at(own), origin_), hn::Eq(at(own + 1), all(1))));
    }
    V total = total_;
    for (int j = 0; j < points_.size; ++j) {
      usual = hn::And(hn::And(usual, hn::Ge(at(points_.first + j), all(0))), hn::IsFinite(point(j)));
      total = hn::Add(total, at(points_.first + j));
    }
    return hn::And(usual, hn::Lt(hn::Abs(hn::Sub(total, all(1))), all(1e-3)));
  }

  /// The body's tail at a value.
  HWY_INLINE V body_before(V value) const {
    const V place = in_logs() ? log(hn::Max(hn::Sub(value, origin_), all(0))) : value;
    const V rate = hn::Mul(level_.sign, all(std::numbers::sqrt2 / 2));
    V twice = all(0);
    for (int k = 0; k < body_.size; ++k) {
      V bell;
      const V a = hn::Mul(hn::Div(hn::Sub(normals_.loc(k), place), normals_.scale(k)), rate);
      twice = hn::MulAdd(normals_.weight(k), erfc_and_bell(a, bell), twice);
    }
    return hn::Mul(twice, all(0.5));
  }

  const Run& body_;
  const Run& points_;
  double* const* lines_;
  Normals normals_;
  Level level_;
  V origin_;
  /// The sum of the body's weights.
  V total_;
};

}  // namespace

HWY_FLATTEN void run_inflated_quantiles(const Run& body, const Run& points, const Lines& item, void* scratch) {
  using Q = MixtureQuantile<double>;
  Q::Scores scores;
  for (std::size_t row = 0; row < item.rows; row += Q::lanes) {
    Q::store(Inflated(body, points, item, row).quantile(scores, static_cast<double*>(scratch)),
             item.item<double>(0)[item.inputs] + row);
  }
}

}  // namespace mixden::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace mixden::detail {

HWY_EXPORT(run_inflated_quantiles);

bool quantiles_of_rows(std::span<const Run> runs, const Lines& item, void* scratch) {
  // Each point is compared with all others, so the time is quadratic in their number.
  constexpr int most_points = 128;
  const Run* body = nullptr;
  Run points{FlatFamily::point, 0, 0, 0, 1};
  for (const Run& run : runs) {
    if (!body && (run.family == FlatFamily::normal || run.family == FlatFamily::log_normal)) {
      body = &run;
    } else if (points.size == 0 && run.family == FlatFamily::point && run.size <= most_points) {
      points = run;
    } else {
      return false;
    }
  }
  if (body) HWY_DYNAMIC_DISPATCH(run_inflated_quantiles)(*body, points, item, scratch);
  return body != nullptr;
}

}  // namespace mixden::detail
#endif
