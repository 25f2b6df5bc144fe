#include <algorithm>

#include "layers/dense.hpp"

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

class HeadImpl final : public detail::DenseImpl {
 public:
  HeadImpl(const Head& head, DenseOptions options)
      : DenseImpl("distribution", head.width, linear, with_first_bias(std::move(options), head)), build_(head.build) {}

  Outputs call(const std::vector<Tensor>& inputs) override { return build_(DenseImpl::call(inputs).tensor()); }

 private:
  decltype(Head::build) build_;
};

}  // namespace

DistributionLayer::DistributionLayer(const Head& head, DenseOptions options)
    : Layer(std::make_shared<HeadImpl>(head, std::move(options))) {}

}  // namespace mixden
