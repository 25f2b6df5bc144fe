#include "distributions/combinators/independent.hpp"

#include "distributions/numerics/matrices.hpp"
#include "distributions/queries/divergence.hpp"
#include "distributions/registry.hpp"
#include "distributions/structure.hpp"
#include "mixden/combinators.hpp"

namespace mixden::detail {
namespace {

class AnyIndependentImpl final : public IndependentImpl {
 public:
  explicit AnyIndependentImpl(Spec spec) : IndependentImpl(std::move(spec)) {
    expect_parts(1);
    set_base(this->spec().parts[0], option("axes"));
  }
};

}  // namespace

void IndependentImpl::set_base(const Distribution& base, int axes) {
  if (axes < 0 || axes > std::ssize(base.batch_shape())) {
    fail<ShapeError>("independent: cannot take {} axes from the batch shape {}", axes, to_string(base.batch_shape()));
  }
  base_ = base;
  axes_ = axes;
  batch_shape_ = drop_last(base.batch_shape(), axes);
  event_shape_ = join(taken(), base.event_shape());
}

std::vector<Distribution> IndependentImpl::blocks() const {
  std::vector<Distribution> result(size_of(taken()));
  for (int i = 0; i < std::ssize(result); ++i) result[i] = select_batch(base_, axes_, i);
  return result;
}

Likelihood IndependentImpl::likelihood(const Observation& observation) const {
  const Likelihood each = inner().likelihood(observation);
  return {total(each.log), each.masses};
}

Tensor IndependentImpl::covariance() const {
  if (inner().event_size() == 1) return diagonal_matrix(flatten_last(variance(), event_shape_));
  return Blockwise::batched(blocks()).impl().covariance();
}

Tensor IndependentImpl::divergence(const DistributionImpl& other) const {
  const auto* alike = dynamic_cast<const IndependentImpl*>(&other);
  return alike && alike->axes_ == axes_ ? total(exact_divergence(base_, alike->base_)) : Tensor();
}

Distribution IndependentImpl::marginal(int coordinate) const {
  return select_batch(base_, axes_, coordinate / inner().event_size()).marginal(coordinate % inner().event_size());
}

Distribution IndependentImpl::marginal_of(const std::vector<int>& coordinates) const {
  return Blockwise::batched(blocks()).impl().marginal_of(coordinates);
}

Distribution IndependentImpl::conditional(const std::vector<int>& coordinates, const Tensor& values) const {
  return Blockwise::batched(blocks()).impl().conditional(coordinates, values);
}

Distribution make_independent(Spec spec) { return make<AnyIndependentImpl>(std::move(spec)); }

}  // namespace mixden::detail

mixden::Independent::Independent(const Distribution& base, int axes)
    : Distribution(detail::make_independent({.kind = "independent", .parts = {base}, .options = {{"axes", axes}}})) {}
