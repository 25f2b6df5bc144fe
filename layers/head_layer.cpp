#include <optional>

#include "layers/dense.hpp"
#include "layers/head.hpp"
#include "layers/standardize.hpp"
#include "layers/target_units.hpp"
#include "mixden/combinators.hpp"
#include "state/units.hpp"
#include "state/walk.hpp"

namespace mixden {
namespace {

DenseOptions with_first_bias(DenseOptions options, const Head& head) {
  detail::check_head(head);
  if (head.start) options.bias_initializer = detail::fixed_initializer(detail::starting_outputs(head));
  return options;
}

Scaling allowed_by(const Head& head, const Scaling& target) {
  if (head.scaling == TargetScaling::none) {
    detail::fail<ArgumentError>(
        "this head's target cannot be scaled, as with counts, classes and angles; leave the Scaling out, or set "
        "Head::scaling for a head of your own");
  }
  return detail::limited_to(head.scaling, target);
}

class HeadImpl final : public detail::DenseImpl {
 public:
  HeadImpl(const Head& head, std::optional<detail::ScalingBuffers> units, DenseOptions options)
      : DenseImpl("distribution", head.width, linear, with_first_bias(std::move(options), head)),
        build_(head.build),
        scaling_(head.scaling),
        units_(std::move(units)) {}

  Outputs call(const std::vector<Tensor>& inputs) override {
    const Distribution standard = build_(DenseImpl::call(inputs).tensor());
    if (!units_) return in_open_units(standard);
    const Shape& event = standard.event_shape();
    if (units_->mean.size() != size_of(event)) {
      detail::fail<ShapeError>("the scaling has {} column(s), but the head's event shape is {}", units_->mean.size(),
                               to_string(event));
    }
    return Affine(standard, reshape(units_->mean, event), reshape(units_->stddev, event));
  }

  void track(Tracker& tracker) override {
    for (const auto& [name, buffer] : {std::pair(detail::shift_name, shift_), {detail::scale_name, scale_}}) {
      if (buffer.defined()) tracker.walker().add_parameter(detail::join_path(tracker.prefix(), name), buffer);
    }
    if (!units_) return;
    tracker("target_mean", units_->mean);
    tracker("target_stddev", units_->stddev);
  }

 private:
  /// Shifts and scales the distribution by buffers that hold 0 and 1 until a first fit sets them. A family that has no
  /// such form stays as it is.
  Distribution in_open_units(const Distribution& standard) {
    if (scaling_ == TargetScaling::none) return standard;
    const auto buffer = [&](const Parameter& made, double value) {
      return made.defined() ? made : Parameter::buffer(broadcast_to(value, standard.event_shape()), standard.dtype());
    };
    const Parameter shift = scaling_ == TargetScaling::shift_and_scale ? buffer(shift_, 0) : Parameter();
    const Parameter scale = buffer(scale_, 1);
    Distribution moved = detail::in_units(standard, shift, scale);
    if (!moved.defined()) return standard;
    shift_ = shift;
    scale_ = scale;
    return moved;
  }

  decltype(Head::build) build_;
  TargetScaling scaling_;
  Parameter shift_;
  Parameter scale_;
  std::optional<detail::ScalingBuffers> units_;
};

}  // namespace

DistributionLayer::DistributionLayer(const Head& head, DenseOptions options)
    : Layer(std::make_shared<HeadImpl>(head, std::nullopt, std::move(options))) {}

DistributionLayer::DistributionLayer(const Head& head, const Scaling& target, DenseOptions options)
    : Layer(std::make_shared<HeadImpl>(head, detail::ScalingBuffers(allowed_by(head, target)), std::move(options))) {}

}  // namespace mixden
