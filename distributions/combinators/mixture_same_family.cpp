#include "distributions/combinators/mixture_law.hpp"
#include "distributions/families/categorical.hpp"
#include "distributions/registry.hpp"
#include "mixden/combinators.hpp"

namespace mixden::detail {
namespace {

const CategoricalImpl& as_weights(const DistributionImpl& part) {
  const auto* weights = dynamic_cast<const CategoricalImpl*>(&part);
  if (!weights) fail<ArgumentError>("a mixture's weights are {}; they must be categorical", part.spec().kind);
  return *weights;
}

class MixtureSameFamilyImpl final : public DistributionImpl {
 public:
  explicit MixtureSameFamilyImpl(Spec spec)
      : DistributionImpl(std::move(spec)),
        weights_(as_weights(part(0))),
        components_(part(1)),
        count_(weights_.classes()) {
    const Shape& batch = components_.batch_shape();
    if (batch.empty() || batch.back() != count_) {
      fail<ShapeError>(
          "mixture_same_family: the weights have shape {}, so the components' batch shape {} must end in {}",
          to_string(weights_.logits().shape()), to_string(batch), count_);
    }
    batch_shape_ = broadcast_shapes(weights_.batch_shape(), drop_last(batch),
                                    "mixture_same_family (the weights and the components)");
    event_shape_ = components_.event_shape();
  }

  int part_axes(std::size_t part) const override { return static_cast<int>(part); }

  Tensor log_prob(const Tensor& value) const override {
    const Tensor plain =
        logsumexp(log_softmax(weights_.logits()) + components_.log_prob(insert_axes(value, 1, rank())));
    return components_.fuse_mixture(weights_.logits(), value, 0, plain);
  }

  Tensor sample(const Shape& batch) const override {
    const Tensor chosen = insert_axes(weights_.sample_one_hot(batch), rank());
    const Tensor draw = sum(where(chosen, components_.sample(join(batch, {count_})), 0.0), -1 - rank());
    // The choice passes no gradient, so the logits are brought in for the refusal to be noticed.
    const Tensor logit = insert_axes(select(weights_.logits(), 0), rank());
    return refuse_gradient(draw + where(0.0, logit, 0.0), "a mixture's draw depends on a discrete choice");
  }

  Tensor mean() const override { return average(components_.mean()); }

  // About the mean, since E[Y²] − E[Y]² would cancel.
  Tensor variance() const override {
    return average(components_.variance() + square(components_.mean() - insert_axes(mean(), 1, rank())));
  }

  bool is_discrete(int coordinate) const override { return components_.is_discrete(coordinate); }
  Tensor cdf(const Tensor& value) const override {
    return minimum(average(components_.cdf(expand_dims(value, -1))), 1.0);
  }

  PackedLaw law() const override {
    const PackedLaw each = components_.law();
    const Tensor all = broadcast_to(each.parameters, join(components_.batch_shape(), {each.law->arity()}));
    return {mixture_law(count_, each.law),
            concatenate({weights_.probs(float64), reshape(all, join(drop_last(all.shape(), 2), {-1}))})};
  }

  Distribution marginal(int coordinate) const override {
    return make_mixture_same_family(
        {.kind = spec().kind, .parts = {spec().parts[0], spec().parts[1].marginal(coordinate)}});
  }

 private:
  int rank() const { return static_cast<int>(event_shape_.size()); }

  /// The weighted sum over the components. One of weight 0 adds nothing, even if it is infinite.
  Tensor average(const Tensor& each) const {
    const Tensor weights = insert_axes(weights_.probs(dtype()), rank());
    return sum(where(weights, weights * each, 0.0), -1 - rank());
  }

  const CategoricalImpl& weights_;
  const DistributionImpl& components_;
  int count_;
};

}  // namespace

Distribution make_mixture_same_family(Spec spec) { return make<MixtureSameFamilyImpl>(std::move(spec)); }

}  // namespace mixden::detail

mixden::MixtureSameFamily::MixtureSameFamily(const Categorical& weights, const Distribution& components)
    : Distribution(detail::make_mixture_same_family({.kind = "mixture_same_family", .parts = {weights, components}})) {}
