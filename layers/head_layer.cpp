#include <algorithm>
#include <optional>

#include "layers/dense.hpp"
#include "layers/standardize.hpp"
#include "mixden/combinators.hpp"

namespace mixden {
namespace {

DenseOptions with_first_bias(DenseOptions options, const Head& head) {
  if (!head.build) detail::fail<ArgumentError>("the head has no function to build its distribution");
  if (!head.start) return options;
  const std::vector<double> start = head.start(0.5);
  if (std::ssize(start) != head.width)
    detail::fail<ShapeError>("a head of width {} starts from {} outputs", head.width, start.size());
  options.bias_initializer = [start](std::span<double> values, const Shape&, Generator&) {
    std::ranges::copy(start, values.begin());
  };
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
        units_(std::move(units)) {}

  Outputs call(const std::vector<Tensor>& inputs) override {
    const Distribution standard = build_(DenseImpl::call(inputs).tensor());
    if (!units_) return standard;
    const Shape& event = standard.event_shape();
    if (units_->mean.size() != size_of(event)) {
      detail::fail<ShapeError>("the scaling has {} column(s), but the head's event shape is {}", units_->mean.size(),
                               to_string(event));
    }
    return Affine(standard, reshape(units_->mean, event), reshape(units_->stddev, event));
  }

  void track(Tracker& tracker) override {
    DenseImpl::track(tracker);
    if (!units_) return;
    tracker("target_mean", units_->mean);
    tracker("target_stddev", units_->stddev);
  }

 private:
  decltype(Head::build) build_;
  std::optional<detail::ScalingBuffers> units_;
};

}  // namespace

DistributionLayer::DistributionLayer(const Head& head, DenseOptions options)
    : Layer(std::make_shared<HeadImpl>(head, std::nullopt, std::move(options))) {}

DistributionLayer::DistributionLayer(const Head& head, const Scaling& target, DenseOptions options)
    : Layer(std::make_shared<HeadImpl>(head, detail::ScalingBuffers(allowed_by(head, target)), std::move(options))) {}

}  // namespace mixden
