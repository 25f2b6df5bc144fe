#include "distributions/combinators/coupling.hpp"

#include "distributions/registry.hpp"
#include "graph/operations/input.hpp"
#include "graph/traversal.hpp"

namespace mixden::detail {
namespace {

/// See `coupling`. The Spec's text "moved" lists the coordinates that pass through the splines. Its one argument is the
/// input that stands for the other coordinates, from which the splines' points are computed.
class CouplingImpl final : public DistributionImpl {
 public:
  explicit CouplingImpl(Spec spec)
      : DistributionImpl(std::move(spec)),
        base_(part(0)),
        spline_{take("x", domains::finite, 2), take("y", domains::finite, 2), take("slopes", domains::positive, 2)} {
    expect_parts(1);
    compute_in_float64();
    event_shape_ = base_.event_shape();
    for (Words words(text("moved")); !words.done();) {
      const int coordinate = words.index(event_size());
      if (!moved_.empty() && coordinate <= moved_.back())
        fail<DataError>("coupling: the moved coordinates must ascend");
      moved_.push_back(coordinate);
    }
    kept_ = complement(moved_, event_size());
    check_fit();
  }

  Likelihood likelihood(const Observation& observation) const override {
    if (!observation.is_complete()) refuse("an incomplete value");
    const Tensor value = suit(observation.low);
    const Tensor flat = reshape(value, {-1, event_size()});
    return {for_each(drop_last(value.shape()), {}, [&](int i) { return log_density(flat[i]); }), 0.0};
  }

  Tensor sample(const Shape& batch) const override {
    return for_each(batch, event_shape_, [&](int) {
      const Tensor draw = suit(base_.sample({}));
      const Tensor others = gather(draw, kept_);
      return merged(given(others).forward(gather(draw, moved_)), others);
    });
  }

  bool has_exact_moments() const override { return false; }
  bool has_cdf() const override { return false; }

 private:
  void check_fit() const {
    spline_.check_shapes();
    const std::vector<Tensor>& arguments = spec().arguments;
    if (event_rank() != 1 || !batch_shape_.empty() || !base_.batch_shape().empty() || moved_.empty() ||
        arguments.size() != 1 || !arguments[0].node().as<ops::Input>() ||
        arguments[0].shape() != Shape{static_cast<int>(kept_.size())}) {
      fail<ShapeError>("coupling needs one vector, some coordinates to move, and an input that stands for the others");
    }
    for (const Tensor& points : {spline_.x, spline_.y, spline_.slopes}) {
      if (points.shape()[0] != std::ssize(moved_))
        fail<ShapeError>("coupling: there are {} splines for {} coordinates", points.shape()[0], moved_.size());
    }
    for (const int i : iota(event_size())) {
      if (base_.measure(i) != Measure::density) fail<ArgumentError>("coupling: coordinate {} has point masses", i);
    }
  }

  /// The splines were traced for one value, so several are taken one at a time.
  static Tensor for_each(const Shape& leading, const Shape& own, const std::function<Tensor(int)>& one) {
    std::vector<Tensor> results(size_of(leading));
    for (int i = 0; i < std::ssize(results); ++i) results[i] = one(i);
    return reshape(stack(results, 0), join(leading, own));
  }

  Spline given(const Tensor& others) const {
    const Tensor& argument = spec().arguments[0];
    const std::vector<Tensor> points =
        replace({spline_.x, spline_.y, spline_.slopes}, {argument}, {cast(others, argument.dtype())});
    return {points[0], points[1], points[2]};
  }

  Tensor merged(const Tensor& moved, const Tensor& others) const {
    std::vector<int> sources(event_size());
    for (int k = 0; const int coordinate : join(moved_, kept_)) sources[coordinate] = k++;
    return gather(concatenate({moved, others}), sources);
  }

  Tensor log_density(const Tensor& value) const {
    const Tensor others = gather(value, kept_);
    const auto [source, log_jacobian] = given(others).inverse(gather(value, moved_));
    return base_.log_prob(merged(source, others)) + sum(log_jacobian);
  }

  const DistributionImpl& base_;
  Spline spline_;
  std::vector<int> moved_;
  std::vector<int> kept_;
};

}  // namespace

Distribution make_coupling(Spec spec) { return make<CouplingImpl>(std::move(spec)); }

Distribution coupling(const Distribution& base, const std::vector<int>& moved,
                      const std::function<Spline(const Tensor&)>& splines) {
  const Tensor others = Input(base.impl().event_size() - static_cast<int>(moved.size()), float64);
  const auto [x, y, slopes] = splines(others);
  std::string list;
  for (const int coordinate : moved) list += fmt::format("{}{}", list.empty() ? "" : " ", coordinate);
  return make_coupling({.kind = "coupling",
                        .parameters = {{"x", x}, {"y", y}, {"slopes", slopes}},
                        .parts = {base},
                        .arguments = {others},
                        .texts = {{"moved", list}}});
}

}  // namespace mixden::detail
