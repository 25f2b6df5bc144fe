#include <algorithm>

#include "distributions/combinators/mapping.hpp"
#include "distributions/registry.hpp"

namespace mixden::detail {
namespace {

class TransformedLaw final : public Law {
 public:
  TransformedLaw(Curve curve, LawPointer base)
      : curve_(curve), base_(std::move(base)), arity_(base_->arity() + 2), measure_(base_->measure()) {}

  std::string name() const override {
    return fmt::format("transformed {} {}", curve_names[static_cast<int>(curve_)], base_->name());
  }
  int arity() const override { return arity_; }
  Measure measure() const override { return measure_; }
  bool is_whole(const double*) const override { return false; }

  bool accepts(const double* p) const override {
    return domains::finite.contains(p[0]) && domains::positive.contains(p[1]) && base_->accepts(p + 2);
  }

  Interval support(const double* p) const override {
    const auto [low, high] = base_->support(p + 2);
    return ordered(forward(p, low), forward(p, high));
  }

  double period(const double* p) const override { return mapping(p).is_straight() ? p[1] * base_->period(p + 2) : 0; }

  double log_prob(const double* p, double y, Part part) const override {
    const double base = base_->log_prob(p + 2, inverse(p, y), part);
    return part == Part::mass || base == -INFINITY ? base : base + mapping(p).log_jacobian(y);
  }

  double log_tail(const double* p, double y, Tail tail) const override {
    return base_->log_tail(p + 2, inverse(p, y), mapping(p).tail_of_base(tail));
  }

  double guess(const double* p, Level level) const override {
    return forward(p, base_->guess(p + 2, decreases() ? Level{level.above, level.below} : level));
  }

  // A mirror image of masses has its ties on the other side, so it needs its own search.
  double quantile(const double* p, Level level) const override {
    if (decreases() && measure_ != Measure::density) return Law::quantile(p, level);
    return forward(p, base_->quantile(p + 2, decreases() ? Level{level.above, level.below} : level));
  }

  void add_knots(const double* p, std::span<const Level> levels, std::vector<double>& knots) const override {
    const std::size_t first = knots.size();
    base_->add_knots(p + 2, levels, knots);
    for (double& knot : std::span(knots).subspan(first)) knot = forward(p, knot);
  }

  void add_atoms(const double* p, Interval window, std::vector<Atom>& atoms) const override {
    if (!(window.low <= window.high)) return;
    const std::size_t first = atoms.size();
    base_->add_atoms(p + 2, ordered(inverse(p, window.low), inverse(p, window.high)), atoms);
    for (Atom& atom : std::span(atoms).subspan(first)) atom.value = forward(p, atom.value);
  }

  double average(const double* p, const std::function<double(double)>& function) const override {
    return base_->average(p + 2, [&](double x) { return function(forward(p, x)); });
  }

  double excess(const double* p, double y, Side side) const override {
    return curve_ == Curve::affine ? p[1] * base_->excess(p + 2, inverse(p, y), side) : Law::excess(p, y, side);
  }

 private:
  bool decreases() const { return curve_ == Curve::negate; }
  Interval ordered(double a, double b) const { return decreases() ? Interval{b, a} : Interval{a, b}; }
  formulas::Mapping<double> mapping(const double* p) const { return {curve_, p[0], p[1]}; }
  double forward(const double* p, double x) const { return mapping(p).forward(x); }
  double inverse(const double* p, double y) const { return mapping(p).inverse(y, measure_ != Measure::density); }

  Curve curve_;
  LawPointer base_;
  int arity_;
  Measure measure_;
};

}  // namespace

Curve curve_named(std::string_view name) {
  const auto* found = std::ranges::find(curve_names, name);
  if (found == curve_names.end()) fail<DataError>("\"{}\" is not a known bijector", name.substr(0, 60));
  return static_cast<Curve>(found - curve_names.begin());
}

LawPointer transformed_law(Curve curve, LawPointer base) {
  return std::make_shared<TransformedLaw>(curve, std::move(base));
}

LawPointer read_transformed_law(Words& words) {
  const Curve curve = curve_named(words.next());
  return transformed_law(curve, read_law(words));
}

}  // namespace mixden::detail
