#include "distributions/combinators/truncated.hpp"

#include <algorithm>

#include "distributions/flat/flat_form.hpp"
#include "distributions/numerics/formulas.hpp"
#include "distributions/queries/answer.hpp"
#include "distributions/registry.hpp"
#include "distributions/structure.hpp"
#include "graph/node.hpp"
#include "mixden/combinators.hpp"

namespace mixden::detail {
namespace {

/// A truncation asks its base for up to eight tails, so the work grows eightfold with each level of nesting.
constexpr int most_nested = 3;

template <class T>
struct Window {
  std::function<T(const T&, Tail)> base_tail;
  T low;
  T high;
  std::optional<T> known_log_mass{};

  T log_mass() const {
    if (known_log_mass) return *known_log_mass;
    return formulas::log_between<T>(base_tail, low, Tail::at_least, high, Tail::at_most);
  }

  T log_prob(const T& x, const T& base) const {
    return formulas::choose<T>((x < low) + (high < x), -formulas::inf, [&] { return base - log_mass(); });
  }

  T log_tail(const T& x, Tail tail) const {
    using namespace formulas;
    const bool upper = is_upper(tail);
    const auto inside = [&] {
      const T part = upper ? log_between<T>(base_tail, x, tail, high, Tail::at_most)
                           : log_between<T>(base_tail, low, Tail::at_least, x, tail);
      const T ratio = part - log_mass();
      return choose<T>(ratio > 0.0, 0.0, ratio);
    };
    return choose<T>(x < low, upper ? 0 : -inf, [&] { return choose<T>(high < x, upper ? -inf : 0, inside); });
  }
};

/// Parameters: low, high, then those of the base.
class TruncatedLaw final : public Law {
 public:
  explicit TruncatedLaw(LawPointer base) : base_(std::move(base)) {}

  std::string name() const override { return "truncated " + base_->name(); }
  int arity() const override { return base_->arity() + 2; }
  Measure measure() const override { return base_->measure(); }
  bool is_whole(const double* p) const override { return base_->is_whole(p + 2); }
  bool accepts(const double* p) const override { return base_->accepts(p + 2) && window(p).log_mass() > -INFINITY; }

  Interval support(const double* p) const override {
    const auto [low, high] = base_->support(p + 2);
    return {std::max(low, p[0]), std::min(high, p[1])};
  }

  double log_prob(const double* p, double x, Part part) const override {
    return window(p).log_prob(x, base_->log_prob(p + 2, x, part));
  }
  double log_tail(const double* p, double x, Tail tail) const override { return window(p).log_tail(x, tail); }

  double guess(const double* p, Level level) const override {
    const double log_mass = window(p).log_mass();
    const double below = formulas::log_add(base_->log_tail(p + 2, p[0], Tail::below), level.below + log_mass);
    const double above = formulas::log_add(base_->log_tail(p + 2, p[1], Tail::above), level.above + log_mass);
    return base_->guess(p + 2, {std::min(below, 0.0), std::min(above, 0.0)});
  }

  void add_knots(const double* p, std::span<const Level> levels, std::vector<double>& knots) const override {
    std::vector<double> own;
    base_->add_knots(p + 2, levels, own);
    std::ranges::copy_if(own, std::back_inserter(knots), [=](double x) { return p[0] < x && x < p[1]; });
    Law::add_knots(p, levels, knots);
  }

  void add_atoms(const double* p, Interval within, std::vector<Atom>& atoms) const override {
    const std::size_t first = atoms.size();
    base_->add_atoms(p + 2, {std::max(within.low, p[0]), std::min(within.high, p[1])}, atoms);
    const double log_mass = window(p).log_mass();
    for (Atom& atom : std::span(atoms).subspan(first)) atom.log_mass -= log_mass;
  }

 private:
  Window<double> window(const double* p) const {
    return {[this, p](double x, Tail tail) { return base_->log_tail(p + 2, x, tail); }, p[0], p[1]};
  }

  LawPointer base_;
};

int truncations_in(const Distribution& distribution) {
  if (distribution.kind() == "von_mises") fail<ArgumentError>("truncated: an angle has no ends to cut");
  int deepest = 0;
  for (const Distribution& part : distribution.parts()) deepest = std::max(deepest, truncations_in(part));
  return deepest + (distribution.kind() == "truncated" ? 1 : 0);
}

bool has_only_positive_values(const Distribution& distribution) {
  const std::string& kind = distribution.kind();
  // A mixture's first part is its weights.
  if (kind == "mixture" || kind == "mixture_same_family")
    return std::ranges::all_of(std::span(distribution.parts()).subspan(1), has_only_positive_values);
  return kind == "log_normal" || kind == "gamma" || kind == "exponential" || kind == "weibull" || kind == "beta";
}

/// log P(Y = 0), for a Poisson or a negative binomial. `log_prob(0)` would also compute the formula for other counts.
Tensor log_mass_of_zero(const Distribution& counts) {
  if (counts.kind() == "poisson") return -counts.parameter("rate");
  return -counts.parameter("dispersion") * log1p(counts.parameter("mean") / counts.parameter("dispersion"));
}

class TruncatedImpl final : public DistributionImpl {
 public:
  explicit TruncatedImpl(Spec spec) : DistributionImpl(std::move(spec)), base_(part(0)) {
    expect_parts(1);
    if (!base_.event_shape().empty())
      fail<ShapeError>("truncated: the base has the event shape {}; it must be a scalar",
                       to_string(base_.event_shape()));
    if (truncations_in(this->spec().parts[0]) >= most_nested)
      fail<ArgumentError>("truncations nest more than {} deep", most_nested);
    batch_shape_ = base_.batch_shape();
    window_ = {[this](const Tensor& x, Tail tail) { return base_.log_tail(x, tail); }, take("low", domains::number),
               take("high", domains::number)};
    cut_ = cut_of(this->spec());
    if (cut_ == Cut::zero) window_.known_log_mass = formulas::log1mexp(log_mass_of_zero(this->spec().parts[0]));
  }

  Tensor log_mass() const { return window_.log_mass(); }
  Measure measure(int) const override { return base_.measure(0); }

  Likelihood likelihood(const Observation& observation) const override {
    if (cut_ == Cut::nothing) return base_.likelihood(observation);
    const Likelihood whole = base_.likelihood({observation.low});
    return scalar_likelihood(observation, {window_.log_prob(suit(observation.low), whole.log), whole.masses});
  }

  Tensor log_tail(const Tensor& value, Tail tail) const override {
    return cut_ == Cut::nothing ? base_.log_tail(value, tail) : window_.log_tail(suit(value), tail);
  }

  Tensor sample(const Shape& batch) const override {
    return cut_ == Cut::nothing ? base_.sample(batch) : DistributionImpl::sample(batch);
  }

  Tensor mean() const override {
    if (cut_ != Cut::zero) return cut_ == Cut::nothing ? base_.mean() : DistributionImpl::mean();
    const Distribution base = base_in_float64();
    return base.impl().mean() / -expm1(log_mass_of_zero(base));
  }

  Tensor variance() const override {
    if (cut_ != Cut::zero) return cut_ == Cut::nothing ? base_.variance() : DistributionImpl::variance();
    const Distribution base = base_in_float64();
    const Tensor log_zero = log_mass_of_zero(base);
    return maximum(base.impl().variance() / -expm1(log_zero) - square(mean()) * exp(log_zero), 0.0);
  }

  PackedLaw law() const override {
    if (cut_ == Cut::nothing) return base_.law();
    if (const FlatForm form = flat_form(*this); !form.empty()) return law_of(form);
    const PackedLaw base = base_.law();
    return {std::make_shared<TruncatedLaw>(base.law),
            concatenate({stack({cast(window_.low, float64), cast(window_.high, float64)}), base.parameters})};
  }

 private:
  /// The moments need float64: where 0 is likely, the terms of the variance nearly cancel.
  Distribution base_in_float64() const {
    std::vector<Tensor> tensors = all_tensors(spec().parts[0]);
    for (Tensor& tensor : tensors) tensor = cast(tensor, float64);
    return with_all_tensors(spec().parts[0], tensors);
  }

  const DistributionImpl& base_;
  Window<Tensor> window_;
  Cut cut_ = Cut::unknown;
};

}  // namespace

Cut cut_of(const Spec& truncated) {
  const auto is = [&](const char* name, double value) {
    const Tensor& bound = truncated.parameters.at(name);
    return is_literal(bound) && bound.rank() == 0 && bound.item() == value;
  };
  const Distribution& base = truncated.parts[0];
  if (!is("high", INFINITY)) return Cut::unknown;
  if (is("low", 0) && has_only_positive_values(base)) return Cut::nothing;
  return is("low", 1) && (base.kind() == "poisson" || base.kind() == "negative_binomial") ? Cut::zero : Cut::unknown;
}

Distribution make_truncated(Spec spec) { return make<TruncatedImpl>(std::move(spec)); }

LawPointer read_truncated_law(Words& words) {
  if (++words.truncations > most_nested) fail<DataError>("truncations nest more than {} deep", most_nested);
  LawPointer base = read_law(words);
  --words.truncations;
  return std::make_shared<TruncatedLaw>(std::move(base));
}

}  // namespace mixden::detail

mixden::Truncated::Truncated(const Distribution& base, const Tensor& low, const Tensor& high)
    : Distribution(detail::make_truncated({"truncated", {{"low", low}, {"high", high}}, {base}})) {
  using namespace detail;
  if (!std::ranges::all_of(all_tensors(*this), is_checkable)) return;
  check_derived(
      {low, high}, [](const auto& x) { return x[1] - x[0]; }, {0, INFINITY, true, true, "at least 0"},
      "truncated: high - low");
  const Tensor log_mass =
      answer(*this, {}, "the probability between the bounds",
             [](const Distribution& d, const auto&) { return static_cast<const TruncatedImpl&>(d.impl()).log_mass(); });
  check_domain(log_mass, domains::finite, "truncated: the base's log-probability between low and high");
}
