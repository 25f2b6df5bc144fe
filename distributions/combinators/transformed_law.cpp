#include "distributions/bijectors/bijector.hpp"
#include "distributions/combinators/transformed.hpp"

namespace mixden::detail {
namespace {

class TransformedLaw final : public Law {
 public:
  TransformedLaw(BijectorPointer bijector, LawPointer base)
      : bijector_(std::move(bijector)),
        base_(std::move(base)),
        own_(bijector_->arity() == 0 ? unused_numbers : bijector_->arity()),
        arity_(size_of({own_ + base_->arity()})),
        measure_(base_->measure()) {}

  std::string name() const override { return fmt::format("transformed {} {}", bijector_->name(), base_->name()); }
  int arity() const override { return arity_; }
  Measure measure() const override { return measure_; }
  bool is_whole(const double*) const override { return false; }
  bool accepts(const double* p) const override { return bijector_->accepts(p) && base_->accepts(p + own_); }

  Interval support(const double* p) const override {
    const auto [low, high] = base_->support(p + own_);
    return ordered(forward(p, low), forward(p, high));
  }

  double period(const double* p) const override {
    return bijector_->traits().is_straight ? bijector_->stretch(p) * base_->period(p + own_) : 0;
  }

  double log_prob(const double* p, double y, Part part) const override {
    const double base = base_->log_prob(p + own_, inverse(p, y), part);
    if (part == Part::mass || base == -INFINITY) return base;
    const double result = base + bijector_->log_jacobian(p, y);
    // A formula often gives 0 · ∞ at the very end of its range.
    const Interval& range = bijector_->traits().range;
    return std::isnan(result) && (y == range.low || y == range.high) ? -INFINITY : result;
  }

  double log_tail(const double* p, double y, Tail tail) const override {
    return base_->log_tail(p + own_, inverse(p, y), bijector_->tail_of_base(tail));
  }

  double guess(const double* p, Level level) const override {
    return forward(p, base_->guess(p + own_, level_of_base(level)));
  }

  // A mirror image of masses has its ties on the other side, so it needs its own search.
  double quantile(const double* p, Level level) const override {
    if (decreases() && measure_ != Measure::density) return Law::quantile(p, level);
    return forward(p, base_->quantile(p + own_, level_of_base(level)));
  }

  double draw(const double* p, Generator& generator) const override {
    return forward(p, base_->draw(p + own_, generator));
  }

  void add_knots(const double* p, std::span<const Level> levels, std::vector<double>& knots) const override {
    const std::size_t first = knots.size();
    base_->add_knots(p + own_, levels, knots);
    for (double& knot : std::span(knots).subspan(first)) knot = forward(p, knot);
    if (measure_ != Measure::masses) bijector_->add_knots(p, knots);
  }

  void add_atoms(const double* p, Interval window, std::vector<Atom>& atoms) const override {
    if (!(window.low <= window.high)) return;
    const std::size_t first = atoms.size();
    base_->add_atoms(p + own_, ordered(inverse(p, window.low), inverse(p, window.high)), atoms);
    for (Atom& atom : std::span(atoms).subspan(first)) atom.value = forward(p, atom.value);
  }

  double average(const double* p, const std::function<double(double)>& function) const override {
    return base_->average(p + own_, [&](double x) { return function(forward(p, x)); });
  }

  double excess(const double* p, double y, Side side) const override {
    if (!bijector_->traits().is_straight || decreases()) return Law::excess(p, y, side);
    return bijector_->stretch(p) * base_->excess(p + own_, inverse(p, y), side);
  }

 private:
  bool decreases() const { return bijector_->traits().decreases; }
  Interval ordered(double a, double b) const { return decreases() ? Interval{b, a} : Interval{a, b}; }
  Level level_of_base(Level level) const { return decreases() ? Level{level.above, level.below} : level; }
  double forward(const double* p, double x) const { return bijector_->forward(p, x); }
  double inverse(const double* p, double y) const { return bijector_->inverse(p, y, measure_ != Measure::density); }

  BijectorPointer bijector_;
  LawPointer base_;
  /// How many parameters come before the base's.
  int own_;
  int arity_;
  Measure measure_;
};

}  // namespace

LawPointer transformed_law(BijectorPointer bijector, LawPointer base) {
  return std::make_shared<TransformedLaw>(std::move(bijector), std::move(base));
}

LawPointer read_transformed_law(Words& words) {
  BijectorPointer bijector = read_bijector(words);
  return transformed_law(std::move(bijector), read_law(words));
}

}  // namespace mixden::detail
