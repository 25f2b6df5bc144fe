#include <algorithm>

#include "distributions/combinators/mapping.hpp"
#include "distributions/numerics/matrices.hpp"
#include "distributions/registry.hpp"
#include "mixden/combinators.hpp"

namespace mixden::detail {
namespace {

Distribution transformed(const Distribution& base, Curve curve) {
  return make_transformed({.kind = "transformed",
                           .parts = {base},
                           .texts = {{"bijector", std::string(curve_names[static_cast<int>(curve)])}}});
}

/// One elementary bijector of each coordinate. The kind is "affine", or "transformed" with the text "bijector".
class TransformedImpl final : public DistributionImpl {
 public:
  explicit TransformedImpl(Spec spec)
      : DistributionImpl(std::move(spec)),
        base_(part(0)),
        mapping_{this->spec().kind == "affine" ? Curve::affine : curve_named(text("bijector")), 0.0, 1.0} {
    expect_parts(1);
    batch_shape_ = base_.batch_shape();
    event_shape_ = base_.event_shape();
    snap_ = std::ranges::any_of(iota(event_size()), [&](int i) { return measure(i) != Measure::density; });
    if (is_affine() || snap_) compute_in_float64();
    if (!is_affine()) return;
    mapping_.shift = take_for_event("shift", domains::finite);
    mapping_.scale = take_for_event("scale", domains::positive);
    if (batch_shape_ != base_.batch_shape()) {
      fail<ShapeError>("affine: shift and scale have the batch shape {}, which is larger than the base's {}",
                       to_string(batch_shape_), to_string(base_.batch_shape()));
    }
  }

  Measure measure(int coordinate) const override { return base_.measure(coordinate); }

  // A probability stays what it is wherever it is moved; only a density gets the Jacobian.
  Likelihood likelihood(const Observation& observation) const override {
    Observation pulled = observation.map([&](const Tensor& y) { return inverse(y); });
    if (mapping_.curve == Curve::negate && !pulled.is_complete()) std::swap(pulled.low, pulled.high);
    const Likelihood base = base_.likelihood(pulled);
    const Tensor slopes = where(base.masses, 0.0, mapping_.log_jacobian(suit(observation.low)));
    const Tensor result = suit(base.log) + sum_last(fill_last(slopes, event_shape_), event_rank());
    return {mapping_.is_straight() ? result : where(equal(base.log, -INFINITY), -INFINITY, result), base.masses};
  }

  Tensor responsibilities(const Tensor& value) const override { return base_.responsibilities(inverse(value)); }
  Tensor sample(const Shape& batch) const override { return mapping_.forward(suit(base_.sample(batch))); }
  Tensor mean() const override {
    return mapping_.is_straight() ? mapping_.forward(suit(base_.mean())) : DistributionImpl::mean();
  }

  Tensor variance() const override {
    return mapping_.is_straight() ? square(mapping_.scale) * suit(base_.variance()) : DistributionImpl::variance();
  }

  Tensor covariance() const override {
    if (!mapping_.is_straight()) return DistributionImpl::covariance();
    const Tensor base = base_.covariance();
    const Tensor scale = flatten_last(mapping_.scale, event_shape_);
    return base.defined() ? outer(scale, scale) * suit(base) : base;
  }

  Tensor entropy() const override {
    if (event_shape_.empty() && is_discrete(0)) return base_.entropy();
    const bool mixed = std::ranges::any_of(iota(event_size()), [&](int i) { return measure(i) == Measure::mixed; });
    if (mixed || !mapping_.is_straight()) return DistributionImpl::entropy();
    const Tensor base = base_.entropy();
    return base.defined() ? suit(base) + sum_last(where(fixed_masses({0.0}), 0.0, log(mapping_.scale)), event_rank())
                          : base;
  }

  Tensor log_tail(const Tensor& value, Tail tail) const override {
    return suit(base_.log_tail(inverse(value), mapping_.tail_of_base(tail)));
  }

  Tensor quantile(const Tensor& probability) const override {
    return mapping_.curve == Curve::negate ? DistributionImpl::quantile(probability)
                                           : mapping_.forward(base_.quantile(probability));
  }

  Tensor crps(const Tensor& value) const override {
    return mapping_.is_straight() ? mapping_.scale * suit(base_.crps(inverse(value))) : DistributionImpl::crps(value);
  }

  std::optional<NormalMixture> as_normal_mixture(DType dtype) const override {
    std::optional<NormalMixture> mixture = is_affine() ? base_.as_normal_mixture(dtype) : std::nullopt;
    if (!mixture) return mixture;
    const Tensor scale = expand_dims(cast(mapping_.scale, dtype), -1);
    return NormalMixture{mixture->weights, expand_dims(cast(mapping_.shift, dtype), -1) + scale * mixture->locs,
                         scale * mixture->scales};
  }

  PackedLaw law() const override {
    const PackedLaw base = base_.law();
    return {transformed_law(mapping_.curve, base.law),
            concatenate({stack({mapping_.shift, mapping_.scale}), base.parameters})};
  }

  Distribution marginal(int coordinate) const override {
    return around(spec().parts[0].marginal(coordinate), [&](const Tensor& x) { return select(x, coordinate); });
  }

  Distribution marginal_of(const std::vector<int>& coordinates) const override {
    return around(spec().parts[0].marginal_of(coordinates), [&](const Tensor& x) { return gather(x, coordinates); });
  }

  Distribution conditional(const std::vector<int>& coordinates, const Tensor& values) const override {
    const auto given = [&](const Tensor& x) { return gather(flatten_last(x, event_shape_), coordinates); };
    const formulas::Mapping<Tensor> known{mapping_.curve, given(mapping_.shift), given(mapping_.scale)};
    return around(base_.conditional(coordinates, known.inverse(suit(values), snap_)),
                  [&](const Tensor& x) { return gather(x, complement(coordinates, event_size())); });
  }

 private:
  bool is_affine() const { return mapping_.curve == Curve::affine; }
  Tensor inverse(const Tensor& y) const { return mapping_.inverse(suit(y), snap_); }

  Tensor take_for_event(const std::string& name, const Domain& domain) {
    const auto given = spec().parameters.find(name);
    const int rank = given == spec().parameters.end() ? 0 : std::min(given->second.rank(), event_rank());
    return fill_last(cast(take(name, domain, rank), float64), event_shape_);
  }

  /// The same bijector of some coordinates, which `pick` takes from a flattened parameter.
  Distribution around(const Distribution& base, const std::function<Tensor(const Tensor&)>& pick) const {
    if (!is_affine()) return transformed(base, mapping_.curve);
    return Affine(base, pick(flatten_last(mapping_.shift, event_shape_)),
                  pick(flatten_last(mapping_.scale, event_shape_)));
  }

  const DistributionImpl& base_;
  formulas::Mapping<Tensor> mapping_;
  bool snap_ = false;
};

}  // namespace

Distribution make_affine(Spec spec) { return make<TransformedImpl>(std::move(spec)); }
Distribution make_transformed(Spec spec) { return make<TransformedImpl>(std::move(spec)); }

}  // namespace mixden::detail

namespace mixden {

using detail::Curve;
using detail::transformed;

Affine::Affine(const Distribution& base, const Tensor& shift, const Tensor& scale)
    : Distribution(detail::make_affine({"affine", {{"shift", shift}, {"scale", scale}}, {base}})) {}

Bijector Bijector::affine(const Tensor& shift, const Tensor& scale) {
  const bool mirrors = detail::is_known_within(scale, {-INFINITY, 0, false, false, "negative"});
  return Bijector([=](const Distribution& base) {
    return mirrors ? Affine(transformed(base, Curve::negate), shift, -scale) : Affine(base, shift, scale);
  });
}

Bijector Bijector::exp() {
  return Bijector([](const Distribution& base) { return transformed(base, Curve::exp); });
}

Bijector Bijector::softplus() {
  return Bijector([](const Distribution& base) { return transformed(base, Curve::softplus); });
}

Bijector Bijector::sigmoid() {
  return Bijector([](const Distribution& base) { return transformed(base, Curve::sigmoid); });
}

Bijector Bijector::tanh() {
  return Bijector([](const Distribution& base) { return transformed(base, Curve::tanh); });
}

Bijector Bijector::then(const Bijector& next) const {
  return Bijector([first = apply_, second = next.apply_](const Distribution& base) { return second(first(base)); });
}

}  // namespace mixden
