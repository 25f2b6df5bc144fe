#pragma once

#include "distributions/impl.hpp"

namespace mixden::detail {

/// Serves JointSequential, JointNamed, Blockwise and Autoregressive. If any part depends on earlier ones, there is an
/// argument for each part. The parts' batch axes are part of the event, unless the option "batched" is set.
class JointImpl final : public DistributionImpl {
 public:
  explicit JointImpl(Spec spec);

  bool is_dependent() const { return !spec().arguments.empty(); }
  /// The parts, with those batch axes that belong to the joint's event moved into theirs.
  const std::vector<Distribution>& blocks() const { return blocks_; }
  /// The value of each block, in its own shape.
  std::vector<Tensor> split(const Tensor& value) const;

  /// Whether the coordinate's block depends on earlier ones.
  bool is_dependent(int coordinate) const;
  /// Independent blocks, each given a traced draw of those before it.
  Distribution at_a_draw() const;

  Measure measure(int coordinate) const override;
  Likelihood likelihood(const Observation& observation) const override;
  Tensor sample(const Shape& batch) const override;
  bool has_exact_moments() const override { return !is_dependent() && DistributionImpl::has_exact_moments(); }
  Tensor mean() const override { return moments(&DistributionImpl::mean); }
  Tensor variance() const override { return moments(&DistributionImpl::variance); }
  Tensor covariance() const override;
  Tensor entropy() const override;
  Tensor divergence(const DistributionImpl& other) const override;
  Distribution marginal(int coordinate) const override;
  Distribution marginal_of(const std::vector<int>& coordinates) const override;
  Distribution conditional(const std::vector<int>& coordinates, const Tensor& values) const override;
  Tensor responsibilities(const Tensor& value) const override;

 private:
  /// The distribution with the values of the first parts filled in.
  Distribution given(const Distribution& distribution, std::vector<Tensor> values) const;
  std::size_t block_at(int coordinate) const;
  /// Those of the coordinates that lie in a block, counted from its start.
  std::vector<int> within(std::size_t block, const std::vector<int>& coordinates) const;
  const Distribution& free_block(std::size_t block) const;
  Distribution given_first(const std::vector<int>& coordinates, const Tensor& values) const;
  Tensor moments(Tensor (DistributionImpl::*moment)() const) const;

  std::vector<Distribution> blocks_;
  /// The first coordinate of each block, and then the size.
  std::vector<int> starts_{0};
};

}  // namespace mixden::detail
