#pragma once

#include <algorithm>
#include <array>
#include <utility>

#include "distributions/numerics/formulas.hpp"
#include "distributions/numerics/special.hpp"
#include "distributions/registry.hpp"
#include "mixden/families.hpp"

// A scalar family is a struct template over T, a Tensor or a double, whose data members are its parameters. It has
//
//     traits, fields           its name, measure and support; the names and domains of its parameters
//     log_prob(x)              for x in the support
//     log_tail(x, side)        log P(Y ≤ x) or log P(Y > x), for x inside the support; for counts, a whole number
//     quantile(level)          or, without a closed form, guess(z) for the quantile at the normal score z
//     mean()
//
// and may have variance(), entropy(), divergence(other), bounds() where the support depends on the parameters, and
// draw(generator) or sample(batch, dtype) where inverting the cdf would be slow. With excess(x, side), as in Law, the
// expected shortfall is exact; with mean_difference() too, the mean of |Y − Y′| for two draws, so is the CRPS.
//
// The spread of a family with a location and a scale among its fields is that scale. Any other family whose spread is
// free has widened(factor, floor), which gives the parameters, in order, of the member that DistributionImpl::widened
// describes.
namespace mixden::detail {

struct Traits {
  const char* kind;
  Interval support{-INFINITY, INFINITY};
  Measure measure = Measure::density;
  double period = 0;
};

struct Field {
  /// What becomes of the parameter when the variable is shifted and scaled.
  enum Role { shape, location, scale, rate, log_scale };

  const char* name;
  Domain domain;
  Role role = shape;
};

inline constexpr std::array location_and_scale{Field{"loc", domains::finite, Field::location},
                                               Field{"scale", domains::positive, Field::scale}};

namespace formulas {

template <template <class> class Family, class T>
Family<T> member_from(const T* parameters) {
  return [&]<std::size_t... k>(std::index_sequence<k...>) {
    return Family<T>{parameters[k]...};
  }(std::make_index_sequence<Family<T>::fields.size()>{});
}

template <template <class> class Family, class T>
std::pair<T, T> bounds_of(const Family<T>& member) {
  if constexpr (requires { member.bounds(); }) {
    return member.bounds();
  } else {
    return {member.traits.support.low, member.traits.support.high};
  }
}

/// 1 outside the support. NaN is not outside, so that it reaches the result.
template <class T>
T is_outside(const T& x, const T& low, const T& high, Measure measure) {
  const T beyond = (x < low) + (high < x) + equal(abs(x), inf);
  return measure == Measure::masses ? beyond + (floor(x) < x) : beyond;
}

/// Extends `inside(x, side)` to the whole line and to all four tails.
template <class T, class Inside>
T whole_tail(const T& value, Tail tail, const T& low, const T& high, Measure measure, const Inside& inside) {
  const bool counts = measure == Measure::masses;
  const bool upper = is_upper(tail);
  const T x = counts ? last_count<T>(value, tail) : value;
  return choose<T>(counts ? (x < low) + equal(x, -inf) : x <= low, upper ? 0 : -inf, [&] {
    return choose<T>(x >= high, upper ? -inf : 0, [&] { return inside(x, upper ? Side::upper : Side::lower); });
  });
}

template <template <class> class Family, class T>
T whole_log_prob(const Family<T>& member, const T& x, bool wrapped) {
  constexpr Traits traits = Family<T>::traits;
  if (traits.period > 0 ? wrapped : std::isinf(traits.support.low)) return member.log_prob(x);
  const auto [low, high] = bounds_of(member);
  return choose<T>(is_outside<T>(x, low, high, traits.measure), -inf, [&] { return member.log_prob(x); });
}

template <template <class> class Family, class T>
T whole_log_tail(const Family<T>& member, const T& value, Tail tail) {
  const auto [low, high] = bounds_of(member);
  return whole_tail<T>(value, tail, low, high, member.traits.measure,
                       [&](const T& x, Side side) { return member.log_tail(x, side); });
}

/// `excess` for a family of positive values, whose density times y / mean is that of `biased` at y − `offset`.
template <template <class> class Family, class T>
T excess_by_bias(const Family<T>& member, const Family<T>& biased, double offset, const T& x, Side side) {
  const Tail tail = side == Side::upper ? Tail::above : Tail::at_most;
  const T share = exp(whole_log_tail<Family, T>(biased, x - offset, tail));
  const T surplus = times(share, member.mean()) - times(exp(whole_log_tail(member, x, tail)), x);
  return side == Side::upper ? surplus : -surplus;
}

/// `widened` for a concentration c that gives a variance of about unit² / c. The floor counts up to one unit.
template <class T>
T loosened(const T& concentration, const T& factor, const T& floor_over_unit) {
  return concentration / (square(factor) + concentration * square(minimum(floor_over_unit, 1.0)));
}

}  // namespace formulas

template <template <class> class Family>
class FamilyLaw final : public Law {
 public:
  std::string name() const override { return Member::traits.kind; }
  int arity() const override { return Member::fields.size(); }
  Measure measure() const override { return Member::traits.measure; }
  double period(const double*) const override { return Member::traits.period; }

  bool accepts(const double* p) const override {
    const double* next = p;
    return std::ranges::all_of(Member::fields, [&](const Field& field) { return field.domain.contains(*next++); }) &&
           support(p).low <= support(p).high;
  }

  Interval support(const double* p) const override {
    const auto [low, high] = formulas::bounds_of(member(p));
    return {low, high};
  }

  double log_prob(const double* p, double x, Part part) const override {
    if ((part == Part::mass) != (measure() == Measure::masses)) return -INFINITY;
    return formulas::whole_log_prob(member(p), x, part == Part::wrapped);
  }

  double log_tail(const double* p, double x, Tail tail) const override {
    return formulas::whole_log_tail(member(p), x, tail);
  }

  double guess(const double* p, Level level) const override {
    if constexpr (requires { member(p).quantile(level); }) {
      return member(p).quantile(level);
    } else {
      return member(p).guess(standard_normal_quantile(level));
    }
  }

  double quantile(const double* p, Level level) const override {
    if constexpr (requires { member(p).quantile(level); }) return guess(p, level);
    return Law::quantile(p, level);
  }

  double draw(const double* p, Generator& generator) const override {
    if constexpr (requires { member(p).draw(generator); }) return member(p).draw(generator);
    return Law::draw(p, generator);
  }

  double excess(const double* p, double x, Side side) const override {
    if constexpr (requires { member(p).excess(x, side); }) return member(p).excess(x, side);
    return Law::excess(p, x, side);
  }

 private:
  using Member = Family<double>;
  static Member member(const double* p) { return formulas::member_from<Family>(p); }
};

template <template <class> class Family>
class FamilyImpl : public DistributionImpl {
 public:
  explicit FamilyImpl(Spec spec) : DistributionImpl(std::move(spec)) {
    expect_parts(0);
    parameters_.reserve(Member::fields.size());
    for (const Field& field : Member::fields) parameters_.push_back(take(field.name, field.domain));
  }

  Measure measure(int) const override { return Member::traits.measure; }

  Likelihood likelihood(const Observation& observation) const override {
    return scalar_likelihood(
        observation, {formulas::whole_log_prob(member(), suit(observation.low), true), is_discrete(0) ? 1.0 : 0.0});
  }

  Tensor log_tail(const Tensor& value, Tail tail) const override {
    return formulas::whole_log_tail(member(), suit(value), tail);
  }

  Tensor sample(const Shape& batch) const override {
    if constexpr (requires { member().sample(batch, dtype()); }) {
      return member().sample(batch, dtype());
    } else if constexpr (has_quantile) {
      return at_level(member(), random_uniform(batch, dtype()));
    } else {
      return DistributionImpl::sample(batch);
    }
  }

  Tensor quantile(const Tensor& probability) const override {
    if constexpr (has_quantile)
      return at_level(formulas::member_from<Family>(in_float64().data()), cast(probability, float64));
    return DistributionImpl::quantile(probability);
  }

  Tensor mean() const override { return member().mean(); }

  Tensor variance() const override {
    if constexpr (requires { member().variance(); }) return member().variance();
    return DistributionImpl::variance();
  }

  Tensor entropy() const override {
    if constexpr (requires { member().entropy(); }) return member().entropy();
    return DistributionImpl::entropy();
  }

  Tensor divergence([[maybe_unused]] const DistributionImpl& other) const override {
    if constexpr (requires { member().divergence(member()); }) {
      if (const auto* alike = dynamic_cast<const FamilyImpl*>(&other)) return member().divergence(alike->member());
    }
    return {};
  }

  Tensor crps(const Tensor& value) const override {
    if constexpr (requires { member().mean_difference(); }) {
      const Member own = member();
      return own.excess(suit(value), Side::lower) + own.excess(suit(value), Side::upper) - 0.5 * own.mean_difference();
    }
    return DistributionImpl::crps(value);
  }

  PackedLaw law() const override { return {std::make_shared<FamilyLaw<Family>>(), stack(in_float64())}; }

  Distribution moved(const Tensor& shift, const Tensor& scale) const override {
    const bool scales = has(Field::scale) || has(Field::rate) || has(Field::log_scale);
    if (Member::traits.period > 0 || !(has(Field::location) || (scales && is_known_within(shift, domains::zero)))) {
      return {};
    }
    Spec result{spec().kind};
    for (const Field& field : Member::fields) {
      const Tensor own = cast(spec().parameters.at(field.name), scale.dtype());
      result.parameters[field.name] = field.role == Field::location    ? shift + scale * own
                                      : field.role == Field::scale     ? scale * own
                                      : field.role == Field::rate      ? own / scale
                                      : field.role == Field::log_scale ? own + log(scale)
                                                                       : own;
    }
    return make_distribution(std::move(result));
  }

  Distribution widened([[maybe_unused]] const Tensor& factor, [[maybe_unused]] const Tensor& floor) const override {
    Spec result = spec();
    if constexpr (has_widened) {
      const auto wider = member().widened(factor, floor);
      for (std::size_t k = 0; k < wider.size(); ++k) result.parameters[Member::fields[k].name] = wider[k];
    } else if constexpr (has(Field::location) && has(Field::scale)) {
      result.parameters[Member::fields[position_of(Field::scale)].name] = factor * width() + floor;
    } else {
      return {};
    }
    return make_distribution(std::move(result));
  }

  Tensor width() const override {
    if constexpr (has(Field::location) && has(Field::scale)) {
      return parameters_[position_of(Field::scale)];
    } else if constexpr (has_widened && Member::traits.measure == Measure::density &&
                         requires { member().variance(); }) {
      return sqrt(formulas::member_from<Family>(in_float64().data()).variance());
    } else {
      return {};
    }
  }

 protected:
  using Member = Family<Tensor>;
  Member member() const { return formulas::member_from<Family>(parameters_.data()); }

 private:
  static constexpr bool has_quantile = requires(Member member, LevelOf<Tensor> level) { member.quantile(level); };
  static constexpr bool has_widened = requires(Member member, Tensor x) { member.widened(x, x); };

  static constexpr std::size_t position_of(Field::Role role) {
    return std::ranges::find(Member::fields, role, &Field::role) - Member::fields.begin();
  }
  static constexpr bool has(Field::Role role) { return position_of(role) < Member::fields.size(); }

  static Tensor at_level(const Member& member, const Tensor& probability) {
    return member.quantile({log(probability), log1p(-probability)});
  }

  std::vector<Tensor> in_float64() const {
    std::vector<Tensor> result = parameters_;
    for (Tensor& parameter : result) parameter = cast(parameter, float64);
    return result;
  }

  std::vector<Tensor> parameters_;
};

}  // namespace mixden::detail

/// Defines the two functions that the registry declares for a family.
#define MIXDEN_DEFINE_FAMILY(kind, Family)                               \
  mixden::Distribution mixden::detail::make_##kind(Spec spec) {          \
    return make<FamilyImpl<formulas::Family>>(std::move(spec));          \
  }                                                                      \
  mixden::detail::LawPointer mixden::detail::read_##kind##_law(Words&) { \
    return std::make_shared<FamilyLaw<formulas::Family>>();              \
  }
