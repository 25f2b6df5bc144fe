#pragma once

#include <functional>

#include "distributions/families/categorical.hpp"

namespace mixden::detail {

/// The kinds "mixture" and "mixture_same_family". The first part is the weights, and the other parts are the *members*:
/// one for each component, or for one family a single member with the components along its last batch axis.
class MixtureImpl final : public DistributionImpl {
 public:
  explicit MixtureImpl(Spec spec);

  const CategoricalImpl& weights() const { return weights_; }
  std::vector<Distribution> components() const;

  int part_axes(std::size_t part) const override { return same_family_ && part == 1 ? 1 : 0; }
  Measure measure(int coordinate) const override;
  Likelihood likelihood(const Observation& observation) const override;
  Tensor responsibilities(const Tensor& value) const override { return softmax(weigh({value}).log); }
  Tensor sample(const Shape& batch) const override;
  Tensor mean() const override { return average(means(), event_rank()); }
  Tensor variance() const override;
  Tensor covariance() const override;
  Tensor log_tail(const Tensor& value, Tail tail) const override;
  PackedLaw law() const override;
  Distribution marginal(int coordinate) const override;
  Distribution marginal_of(const std::vector<int>& coordinates) const override;
  Distribution conditional(const std::vector<int>& coordinates, const Tensor& values) const override;

 private:
  std::span<const Distribution> members() const { return std::span(spec().parts).subspan(1); }
  /// Gives an argument the components' axis, if the members have one. Its last `rank` axes are not batch axes.
  Tensor lift(const Tensor& argument, int rank) const {
    return same_family_ ? insert_axes(argument, 1, rank) : argument;
  }
  /// The members' answers, with the components' axis before `tail`. Empty if any answer is empty.
  Tensor join_answers(std::vector<Tensor> answers, const Shape& tail) const;
  Tensor each(const Shape& tail, const std::function<Tensor(const DistributionImpl&)>& ask) const;
  Distribution rebuilt(const Distribution& weights,
                       const std::function<Distribution(const Distribution&)>& change) const;

  /// The likelihood of each component, times its weight.
  Likelihood weigh(const Observation& observation) const;
  Tensor average(const Tensor& values, int rank) const;
  Tensor means() const { return each(event_shape_, &DistributionImpl::mean); }
  /// How far each component's mean is from the mixture's.
  Tensor offsets() const;
  bool has_mixed_measure() const;

  const CategoricalImpl& weights_;
  int count_;
  bool same_family_;
};

}  // namespace mixden::detail
