#include "distributions/combinators/transformed.hpp"

#include <algorithm>

#include "distributions/bijectors/bijector.hpp"
#include "distributions/numerics/matrices.hpp"
#include "distributions/structure.hpp"
#include "mixden/combinators.hpp"

namespace mixden::detail {
namespace {

using Tensors = std::vector<Tensor>;

/// One bijector of each coordinate. The kind is "affine", or "transformed" with the text "bijector".
class TransformedImpl final : public DistributionImpl {
 public:
  explicit TransformedImpl(Spec spec)
      : DistributionImpl(std::move(spec)),
        base_(part(0)),
        bijector_(make_bijector(this->spec().kind == "affine" ? "affine" : text("bijector"), this->spec())) {
    expect_parts(1);
    batch_shape_ = base_.batch_shape();
    event_shape_ = base_.event_shape();
    snap_ = std::ranges::any_of(iota(event_size()), [&](int i) { return measure(i) != Measure::density; });
    if (traits().is_precise || snap_) compute_in_float64();
    for (const BijectorImpl::Slot& slot : bijector_->slots()) parameters_.push_back(take_for_event(slot));
    if (traits().domain != Interval{-INFINITY, INFINITY}) check_base_lies_in_domain();
  }

  Measure measure(int coordinate) const override { return base_.measure(coordinate); }

  // A probability stays what it is wherever it is moved; only a density gets the Jacobian.
  Likelihood likelihood(const Observation& observation) const override {
    Observation pulled = observation.map([&](const Tensor& y) { return inverse(y); });
    if (traits().decreases && !pulled.is_complete()) std::swap(pulled.low, pulled.high);
    const Likelihood base = base_.likelihood(pulled);
    const Tensor slopes = where(base.masses, 0.0, bijector_->log_jacobian(elements().data(), suit(observation.low)));
    const Tensor result = suit(base.log) + sum_last(fill_last(slopes, event_shape_), event_rank());
    return {is_straight() ? result : where(equal(base.log, -INFINITY), -INFINITY, result), base.masses};
  }

  Tensor responsibilities(const Tensor& value) const override { return base_.responsibilities(inverse(value)); }
  Tensor sample(const Shape& batch) const override { return forward(base_.sample(batch)); }
  Tensor mean() const override { return is_straight() ? forward(base_.mean()) : DistributionImpl::mean(); }

  Tensor variance() const override {
    return is_straight() ? square(stretch()) * suit(base_.variance()) : DistributionImpl::variance();
  }

  Tensor covariance() const override {
    if (!is_straight()) return DistributionImpl::covariance();
    const Tensor base = base_.covariance();
    const Tensor scale = flatten_last(stretch(), event_shape_);
    return base.defined() ? outer(scale, scale) * suit(base) : base;
  }

  Tensor entropy() const override {
    if (event_shape_.empty() && is_discrete(0)) return base_.entropy();
    const bool mixed = std::ranges::any_of(iota(event_size()), [&](int i) { return measure(i) == Measure::mixed; });
    if (mixed || !is_straight()) return DistributionImpl::entropy();
    const Tensor base = base_.entropy();
    return base.defined() ? suit(base) + sum_last(where(fixed_masses({0.0}), 0.0, log(stretch())), event_rank()) : base;
  }

  Tensor log_tail(const Tensor& value, Tail tail) const override {
    return suit(base_.log_tail(inverse(value), bijector_->tail_of_base(tail)));
  }

  Tensor quantile(const Tensor& probability) const override {
    return traits().decreases ? DistributionImpl::quantile(probability)
                              : bijector_->forward(elements_in(float64).data(), base_.quantile(probability));
  }

  Tensor crps(const Tensor& value) const override {
    return is_straight() ? stretch() * suit(base_.crps(inverse(value))) : DistributionImpl::crps(value);
  }

  PackedLaw law() const override {
    const PackedLaw base = base_.law();
    const Tensor own = parameters_.empty() ? counting(unused_numbers) : stack(elements_in(float64));
    return {transformed_law(bijector_, base.law), concatenate({own, base.parameters})};
  }

  Distribution marginal(int coordinate) const override {
    return around(spec().parts[0].marginal(coordinate), {coordinate});
  }

  Distribution marginal_of(const std::vector<int>& coordinates) const override {
    return around(spec().parts[0].marginal_of(coordinates), coordinates);
  }

  Distribution conditional(const std::vector<int>& coordinates, const Tensor& values) const override {
    Tensors p = elements();
    for (Tensor& element : p) element = gather(flatten_last(element, event_shape_), coordinates);
    return around(base_.conditional(coordinates, bijector_->inverse(p.data(), suit(values), snap_)),
                  complement(coordinates, event_size()));
  }

  /// See `transformed_alike`.
  Distribution around(const Distribution& base, const std::vector<int>& coordinates) const {
    Spec result{.kind = spec().kind, .parts = {base}, .texts = spec().texts};
    for (std::size_t k = 0; k < parameters_.size(); ++k) {
      const BijectorImpl::Slot& slot = bijector_->slots()[k];
      const Shape own = take_last(parameters_[k].shape(), slot.rank);
      const Shape batch = drop_last(parameters_[k].shape(), event_rank() + slot.rank);
      const Tensor picked = gather(reshape(parameters_[k], join(batch, {event_size(), slot.size})), coordinates, -2);
      result.parameters[slot.name] = reshape(picked, join(join(batch, base.event_shape()), own));
    }
    return make_distribution(std::move(result));
  }

 private:
  const BijectorTraits& traits() const { return bijector_->traits(); }
  bool is_straight() const { return traits().is_straight; }
  Tensor forward(const Tensor& x) const { return bijector_->forward(elements().data(), suit(x)); }
  Tensor inverse(const Tensor& y) const { return bijector_->inverse(elements().data(), suit(y), snap_); }
  Tensor stretch() const { return bijector_->stretch(elements().data()); }

  /// The axes before a parameter's own are the event's, as far as it has any, and then batch axes.
  Tensor take_for_event(const BijectorImpl::Slot& slot) {
    const auto given = spec().parameters.find(slot.name);
    const int axes = given == spec().parameters.end() ? 0 : given->second.rank();
    const Tensor parameter = take(slot.name, slot.domain, slot.rank + std::clamp(axes - slot.rank, 0, event_rank()));
    return fill_last(suit(parameter), join(event_shape_, take_last(parameter.shape(), slot.rank)));
  }

  /// The elements of all parameters, as the bijector takes them. The shape of each ends in the event's.
  Tensors elements() const {
    Tensors result;
    for (std::size_t k = 0; k < parameters_.size(); ++k) {
      const BijectorImpl::Slot& slot = bijector_->slots()[k];
      if (slot.rank == 0) {
        result.push_back(parameters_[k]);
        continue;
      }
      const Tensor flat = flatten_last(parameters_[k], take_last(parameters_[k].shape(), slot.rank));
      for (int i = 0; i < slot.size; ++i) result.push_back(select(flat, i));
    }
    return result;
  }

  Tensors elements_in(DType dtype) const {
    Tensors result = elements();
    for (Tensor& element : result) element = cast(element, dtype);
    return result;
  }

  // Probability outside the domain would silently be missing from the density.
  void check_base_lies_in_domain() const {
    if (!base_.has_cdf()) return;
    const Interval domain = traits().domain;
    const auto outside = [&](const Tensors& tensors) {
      const Distribution base = with_all_tensors(spec().parts[0], tensors);
      Tensor most = 0.0;
      for (int i = 0; i < event_size(); ++i) {
        const Distribution scalar = base.marginal(i);
        most = maximum(most, exp(scalar.impl().log_tail(domain.low, Tail::below)) +
                                 exp(scalar.impl().log_tail(domain.high, Tail::above)));
      }
      return most;
    };
    check_derived(all_tensors(spec().parts[0]), outside, {0, 1e-9, true, true, "at most 1e-9"},
                  fmt::format("transformed: the base's probability outside the bijector's domain of {} to {}",
                              domain.low, domain.high));
  }

  const DistributionImpl& base_;
  BijectorPointer bijector_;
  /// One for each of the bijector's slots, of shape batch + event + its own axes.
  Tensors parameters_;
  bool snap_ = false;
};

}  // namespace

Distribution make_transformed(Spec spec) { return make<TransformedImpl>(std::move(spec)); }

// A shift or scale that enlarges the batch is most likely meant for more targets than the base has, so it is refused.
Distribution make_affine(Spec spec) {
  Distribution result = make<TransformedImpl>(std::move(spec));
  if (const Shape& own = result.parts()[0].batch_shape(); result.batch_shape() != own) {
    fail<ShapeError>("affine: shift and scale have the batch shape {}, which is larger than the base's {}",
                     to_string(result.batch_shape()), to_string(own));
  }
  return result;
}

std::function<Distribution(const Distribution&)> transforming(const std::string& name,
                                                              const std::map<std::string, Tensor>& parameters,
                                                              std::map<std::string, std::string> texts) {
  texts["bijector"] = name;
  return [=](const Distribution& base) {
    return make_transformed({.kind = "transformed", .parameters = parameters, .parts = {base}, .texts = texts});
  };
}

Distribution transformed_alike(const Distribution& transformed, const Distribution& base,
                               const std::vector<int>& coordinates) {
  return dynamic_cast<const TransformedImpl&>(transformed.impl()).around(base, coordinates);
}

}  // namespace mixden::detail

mixden::Bijector mixden::Bijector::then(const Bijector& next) const {
  return Bijector([first = apply_, second = next.apply_](const Distribution& base) { return second(first(base)); });
}
