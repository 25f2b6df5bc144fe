#include <algorithm>

#include "distributions/registry.hpp"
#include "distributions/structure.hpp"
#include "graph/traversal.hpp"
#include "mixden/combinators.hpp"

namespace mixden::detail {
namespace {

Shape value_shape(const Distribution& part) { return join(part.batch_shape(), part.event_shape()); }

std::vector<Tensor> split_value(const std::vector<Distribution>& parts, const Tensor& value) {
  std::vector<Tensor> values;
  int begin = 0;
  for (const Distribution& part : parts) {
    const Shape shape = value_shape(part);
    values.push_back(reshape(slice(value, begin, begin + size_of(shape)), join(drop_last(value.shape()), shape)));
    begin += size_of(shape);
  }
  return values;
}

/// Serves JointSequential and Blockwise. If any part depends on earlier ones, there is an argument for each part.
class JointImpl final : public DistributionImpl {
 public:
  explicit JointImpl(Spec spec) : DistributionImpl(std::move(spec)) {
    part(0);
    const std::vector<Tensor>& arguments = this->spec().arguments;
    if (!arguments.empty() && arguments.size() != parts().size())
      fail<ArgumentError>("a joint needs one argument for each part");
    event_shape_ = {0};
    for (std::size_t k = 0; k < parts().size(); ++k) {
      const Shape shape = value_shape(parts()[k]);
      if (!arguments.empty() && (arguments[k].node().op != Op::input || arguments[k].shape() != shape)) {
        fail<ShapeError>("argument {} of a joint is not an input of its part's shape {}", k, to_string(shape));
      }
      event_shape_[0] = size_of({event_shape_[0] + size_of(shape)});
    }
  }

  Tensor log_prob(const Tensor& value) const override {
    const Shape leading = drop_last(value.shape());
    if (is_dependent() && !leading.empty()) {
      const Tensor flat = reshape(value, {-1, event_shape_[0]});
      return each_of(leading, {}, [&](int i) { return log_prob(flat[i]); });
    }
    const std::vector<Tensor> values = split_value(parts(), value);
    std::vector<Tensor> terms(values.size());
    for (std::size_t k = 0; k < values.size(); ++k) {
      const Distribution part = given(k, values);
      terms[k] = sum_last(part.impl().log_prob(values[k]), static_cast<int>(part.batch_shape().size()));
    }
    return terms.size() == 1 ? terms[0] : sum(stack(terms));
  }

  Tensor sample(const Shape& batch) const override {
    if (is_dependent() && !batch.empty()) return each_of(batch, event_shape_, [&](int) { return sample({}); });
    std::vector<Tensor> values;
    values.reserve(parts().size());
    for (std::size_t k = 0; k < parts().size(); ++k)
      values.push_back(given(k, values).impl().sample(join(batch, parts()[k].batch_shape())));
    for (Tensor& value : values) value = reshape(value, join(batch, {-1}));
    return concatenate(values);
  }

  bool has_exact_moments() const override { return !is_dependent() && DistributionImpl::has_exact_moments(); }
  Tensor mean() const override { return moments(&DistributionImpl::mean); }
  Tensor variance() const override { return moments(&DistributionImpl::variance); }

  bool is_discrete(int coordinate) const override {
    const Distribution& part = locate(coordinate);
    return part.impl().is_discrete(coordinate % size_of(part.event_shape()));
  }

  Distribution marginal(int coordinate) const override {
    int within = coordinate;
    const Distribution& part = locate(within);
    if (depends_on(part, spec().arguments)) {
      fail<ArgumentError>(
          "coordinate {} of the joint depends on earlier parts, so its marginal has no closed form; draw samples "
          "instead",
          coordinate);
    }
    return Independent(part, static_cast<int>(part.batch_shape().size())).marginal(within);
  }

  static bool depends_on(const Distribution& part, const std::vector<Tensor>& arguments) {
    if (arguments.empty()) return false;
    return std::ranges::any_of(sorted(all_tensors(part)), [&](const Tensor& tensor) {
      return tensor.node().op == Op::input &&
             std::ranges::any_of(arguments, [&](const Tensor& argument) { return &argument.node() == &tensor.node(); });
    });
  }

 private:
  const std::vector<Distribution>& parts() const { return spec().parts; }
  bool is_dependent() const { return !spec().arguments.empty(); }

  /// Part `k`, given the values of those before it.
  Distribution given(std::size_t k, std::vector<Tensor> values) const {
    if (!is_dependent()) return parts()[k];
    std::vector<Tensor> arguments = spec().arguments;
    arguments.resize(k);
    values.resize(k);
    for (std::size_t i = 0; i < k; ++i) values[i] = cast(values[i], arguments[i].dtype());
    return replace(parts()[k], arguments, values);
  }

  /// The part that holds a coordinate, which becomes the position within that part.
  const Distribution& locate(int& coordinate) const {
    auto part = parts().begin();
    for (; coordinate >= size_of(value_shape(*part)); ++part) coordinate -= size_of(value_shape(*part));
    return *part;
  }

  /// A dependent part was traced for one value, so several are taken one at a time.
  static Tensor each_of(const Shape& leading, const Shape& result, const std::function<Tensor(int)>& compute) {
    std::vector<Tensor> results(size_of(leading));
    for (int i = 0; i < std::ssize(results); ++i) results[i] = compute(i);
    return reshape(stack(results, 0), join(leading, result));
  }

  Tensor moments(Tensor (DistributionImpl::*moment)() const) const {
    std::vector<Tensor> pieces(parts().size());
    std::ranges::transform(parts(), pieces.begin(), [&](const Distribution& part) {
      return flatten(broadcast_to((part.impl().*moment)(), value_shape(part)));
    });
    return concatenate(pieces);
  }
};

Distribution trace_joint(const std::vector<JointPart>& parts) {
  Spec spec{"joint_sequential"};
  bool dependent = false;
  for (const JointPart& part : parts) {
    const Distribution& traced = spec.parts.emplace_back(part.given(spec.arguments));
    dependent = dependent || JointImpl::depends_on(traced, spec.arguments);
    spec.arguments.push_back(Input(value_shape(traced), traced.dtype()));
  }
  if (!dependent) spec.arguments.clear();
  return make<JointImpl>(std::move(spec));
}

}  // namespace

Distribution make_joint_sequential(Spec spec) { return make<JointImpl>(std::move(spec)); }
Distribution make_blockwise(Spec spec) { return make<JointImpl>(std::move(spec)); }

}  // namespace mixden::detail

namespace mixden {

JointSequential::JointSequential(const std::vector<Distribution>& parts)
    : Distribution(detail::make_joint_sequential({.kind = "joint_sequential", .parts = parts})) {}
JointSequential::JointSequential(const std::vector<JointPart>& parts) : Distribution(detail::trace_joint(parts)) {}
JointSequential::JointSequential(std::initializer_list<JointPart> parts) : Distribution(detail::trace_joint(parts)) {}

std::vector<Tensor> JointSequential::split(const Tensor& value) const {
  if (value.rank() == 0 || value.shape().back() != event_shape()[0]) {
    detail::fail<ShapeError>("split: the value has shape {}, which must end in the event shape {}",
                             to_string(value.shape()), to_string(event_shape()));
  }
  return detail::split_value(parts(), value);
}

Blockwise::Blockwise(const std::vector<Distribution>& blocks)
    : Distribution(detail::make_blockwise({.kind = "blockwise", .parts = blocks})) {}
Blockwise::Blockwise(std::initializer_list<Distribution> blocks) : Blockwise(std::vector<Distribution>(blocks)) {}
Blockwise::Blockwise(const Distribution& joint) : Blockwise(std::vector<Distribution>{joint}) {}

}  // namespace mixden
