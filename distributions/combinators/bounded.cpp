// The kind "bounded": a multivariate normal or t, each of whose coordinates is truncated given those before it. Unlike
// the truncation of the whole, that needs no integral over the box, and for independent coordinates it is the same.
#include "distributions/families/elliptical.hpp"
#include "distributions/numerics/matrices.hpp"
#include "distributions/registry.hpp"
#include "mixden/combinators.hpp"

namespace mixden::detail {
namespace {

const EllipticalImpl& as_elliptical(const DistributionImpl& part) {
  const auto* elliptical = dynamic_cast<const EllipticalImpl*>(&part);
  if (!elliptical)
    fail<ArgumentError>("bounded: the base is {}; it must be a multivariate normal or t", part.spec().kind);
  return *elliptical;
}

class BoundedImpl final : public DistributionImpl {
 public:
  explicit BoundedImpl(Spec spec) : DistributionImpl(std::move(spec)), base_(as_elliptical(part(0))) {
    expect_parts(1);
    compute_in_float64();
    batch_shape_ = base_.batch_shape();
    event_shape_ = base_.event_shape();
    low_ = fill_last(take("low", domains::number, 1), event_shape_);
    high_ = fill_last(take("high", domains::number, 1), event_shape_);
    check_derived(
        {low_, high_}, [](const auto& x) { return x[1] - x[0]; }, domains::positive_or_infinite, "bounded: high - low");
  }

  Likelihood likelihood(const Observation& observation) const override {
    if (!observation.is_complete()) refuse("an incomplete value");
    Tensor total = 0.0;
    walk([&](int i, const Distribution& own) {
      const Tensor value = select(suit(observation.low), i);
      total = total + own.impl().log_prob(value);
      // A value outside has made the total −∞, which later coordinates must not turn into NaN.
      return where((value < select(low_, i)) + (select(high_, i) < value) + equal(abs(value), INFINITY), 0.0, value);
    });
    return {total, 0.0};
  }

  Tensor sample(const Shape& batch) const override {
    std::vector<Tensor> draws;
    walk([&](int, const Distribution& own) { return draws.emplace_back(own.impl().sample(batch)); });
    return stack(draws);
  }

  bool has_exact_moments() const override { return false; }
  bool has_cdf() const override { return false; }

  Distribution marginal(int coordinate) const override {
    if (coordinate > 0) refuse("a closed form of a later coordinate's marginal");
    return coordinate_of(0, select(base_.loc(), 0), select(select(lower_factor(), 0), 0));
  }

  Distribution marginal_of(const std::vector<int>& coordinates) const override {
    expect_first(coordinates);
    return around(base_.marginal_of(coordinates), coordinates);
  }

  Distribution conditional(const std::vector<int>& coordinates, const Tensor& values) const override {
    expect_first(coordinates);
    return around(base_.conditional(coordinates, values), complement(coordinates, event_size()));
  }

 private:
  void expect_first(const std::vector<int>& coordinates) const {
    if (coordinates != iota(static_cast<int>(coordinates.size())))
      refuse("a query about any but the first coordinates");
  }

  Distribution around(const Distribution& base, const std::vector<int>& coordinates) const {
    return make_bounded(
        {"bounded", {{"low", gather(low_, coordinates)}, {"high", gather(high_, coordinates)}}, {base}});
  }

  Tensor lower_factor() const {
    const auto given = base_.spec().parameters.find("scale_tril");
    return given != base_.spec().parameters.end() ? suit(given->second) : cholesky(base_.scatter());
  }

  Distribution coordinate_of(int i, const Tensor& centre, const Tensor& width) const {
    if (!base_.df().defined()) return TruncatedNormal(centre, width, select(low_, i), select(high_, i));
    return make_truncated({"truncated",
                           {{"low", select(low_, i)}, {"high", select(high_, i)}},
                           {StudentT(suit(base_.df()) + i, centre, width)}});
  }

  /// Calls `value_of` with each coordinate's distribution in turn, given the values that earlier calls returned.
  void walk(const std::function<Tensor(int, const Distribution&)>& value_of) const {
    const Tensor factor = lower_factor();
    std::vector<Tensor> scores;
    for (int i = 0; i < event_size(); ++i) {
      const Tensor row = select(factor, i, -2);
      Tensor centre = select(suit(base_.loc()), i);
      Tensor width = select(row, i);
      if (i > 0) centre = centre + sum(slice(row, 0, i) * stack(scores));
      if (i > 0 && base_.df().defined())
        width = width * sqrt((base_.df() + sum(square(stack(scores)))) / (base_.df() + i));
      scores.push_back((value_of(i, coordinate_of(i, centre, width)) - centre) / select(row, i));
    }
  }

  const EllipticalImpl& base_;
  Tensor low_;
  Tensor high_;
};

}  // namespace

Distribution make_bounded(Spec spec) { return make<BoundedImpl>(std::move(spec)); }

}  // namespace mixden::detail
