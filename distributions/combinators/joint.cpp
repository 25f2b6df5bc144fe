#include "distributions/combinators/joint.hpp"

#include <algorithm>

#include "distributions/numerics/matrices.hpp"
#include "distributions/queries/divergence.hpp"
#include "distributions/registry.hpp"
#include "distributions/structure.hpp"
#include "graph/operations/input.hpp"
#include "graph/traversal.hpp"
#include "mixden/combinators.hpp"

namespace mixden::detail {
namespace {

/// Joins results of the shape `own` into one of the shape `leading` + `own`. A dependent part was traced for one value,
/// so a batch of values goes through it one at a time.
Tensor gather_each(const std::vector<Tensor>& results, const Shape& leading, const Shape& own) {
  return reshape(stack(results, 0), join(leading, own));
}

Tensor sum_of(const std::vector<Tensor>& terms) {
  if (!std::ranges::all_of(terms, &Tensor::defined)) return {};
  return terms.size() == 1 ? terms[0] : sum(stack(terms));
}

/// A joint of some parts of a dependent joint. It drops the arguments if these parts do not depend on one another.
Distribution joint_of(Spec spec) {
  if (std::ranges::none_of(spec.parts, [&](const Distribution& each) { return depends_on(each, spec.arguments); }))
    spec.arguments.clear();
  return make<JointImpl>(std::move(spec));
}

}  // namespace

JointImpl::JointImpl(Spec spec) : DistributionImpl(std::move(spec)) {
  part(0);
  const std::vector<Distribution>& parts = this->spec().parts;
  const std::vector<Tensor>& arguments = this->spec().arguments;
  const bool batched = this->spec().options.contains("batched");
  if (is_dependent() && (batched || arguments.size() != parts.size()))
    fail<ArgumentError>("a joint needs one argument for each part");
  for (std::size_t k = 0; k < parts.size(); ++k) {
    const int axes = batched ? 0 : static_cast<int>(parts[k].batch_shape().size());
    const Distribution& block = blocks_.emplace_back(axes == 0 ? parts[k] : Independent(parts[k], axes));
    if (is_dependent() && (!arguments[k].node().as<ops::Input>() || arguments[k].shape() != block.event_shape())) {
      fail<ShapeError>("argument {} of a joint is not an input of its part's shape {}", k,
                       to_string(block.event_shape()));
    }
    batch_shape_ = broadcast_shapes(batch_shape_, block.batch_shape(), "blockwise (the blocks' batches)");
    starts_.push_back(size_of({starts_.back() + block.impl().event_size()}));
  }
  event_shape_ = {starts_.back()};
}

std::vector<Tensor> JointImpl::split(const Tensor& value) const {
  if (value.rank() == 0 || value.shape().back() != event_size()) {
    fail<ShapeError>("split: the value has shape {}, which must end in the event shape {}", to_string(value.shape()),
                     to_string(event_shape_));
  }
  std::vector<Tensor> values(blocks_.size());
  for (std::size_t k = 0; k < blocks_.size(); ++k) {
    values[k] =
        reshape(slice(value, starts_[k], starts_[k + 1]), join(drop_last(value.shape()), blocks_[k].event_shape()));
  }
  return values;
}

bool JointImpl::is_dependent(int coordinate) const {
  return depends_on(blocks_[block_at(coordinate)], spec().arguments);
}

Distribution JointImpl::at_a_draw() const {
  std::vector<Tensor> values;
  std::vector<Distribution> free;
  values.reserve(blocks_.size());
  for (const Distribution& block : blocks_) values.push_back(free.emplace_back(given(block, values)).sample());
  return Blockwise::batched(free);
}

Measure JointImpl::measure(int coordinate) const {
  const std::size_t k = block_at(coordinate);
  return blocks_[k].impl().measure(coordinate - starts_[k]);
}

Likelihood JointImpl::likelihood(const Observation& observation) const {
  if (is_dependent() && !observation.is_complete()) refuse("an incomplete value of dependent parts");
  std::vector<Tensor> logs;
  std::vector<Tensor> masses;
  if (const Shape leading = drop_last(observation.low.shape()); is_dependent() && !leading.empty()) {
    const Tensor flat = reshape(observation.low, {-1, event_size()});
    for (int i = 0; i < size_of(leading); ++i) {
      const Likelihood one = likelihood({flat[i]});
      logs.push_back(one.log);
      masses.push_back(one.masses);
    }
    return {gather_each(logs, leading, {}), gather_each(masses, leading, event_shape_)};
  }
  const std::vector<Tensor> lows = split(observation.low);
  const std::vector<Tensor> highs =
      observation.is_complete() ? std::vector<Tensor>(lows.size()) : split(observation.high);
  for (std::size_t k = 0; k < blocks_.size(); ++k) {
    const Distribution block = is_dependent() ? given(blocks_[k], {lows.begin(), lows.begin() + k}) : blocks_[k];
    const Likelihood one = block.impl().likelihood({lows[k], highs[k], observation.censored});
    logs.push_back(one.log);
    masses.push_back(flatten_last(one.masses, block.event_shape()));
  }
  return {sum_of(logs), concatenate(masses)};
}

Tensor JointImpl::sample(const Shape& batch) const {
  std::vector<Tensor> values;
  if (is_dependent() && !batch.empty()) {
    for (int i = 0; i < size_of(batch); ++i) values.push_back(sample({}));
    return gather_each(values, batch, event_shape_);
  }
  values.reserve(blocks_.size());
  for (const Distribution& block : blocks_)
    values.push_back((is_dependent() ? given(block, values) : block).impl().sample(batch));
  for (Tensor& value : values) value = reshape(value, join(batch, {-1}));
  return concatenate(values);
}

Tensor JointImpl::moments(Tensor (DistributionImpl::*moment)() const) const {
  std::vector<Tensor> pieces(blocks_.size());
  for (std::size_t k = 0; k < pieces.size(); ++k)
    pieces[k] = flatten_last((blocks_[k].impl().*moment)(), blocks_[k].event_shape());
  return concatenate(pieces);
}

Tensor JointImpl::covariance() const {
  std::vector<Tensor> pieces;
  for (const Distribution& block : blocks_) {
    if (!pieces.emplace_back(block.impl().covariance()).defined()) return {};
  }
  return block_diagonal(pieces);
}

Tensor JointImpl::entropy() const {
  std::vector<Tensor> terms(blocks_.size());
  for (std::size_t k = 0; k < terms.size() && !is_dependent(); ++k) terms[k] = blocks_[k].impl().entropy();
  return sum_of(terms);
}

Tensor JointImpl::divergence(const DistributionImpl& other) const {
  const auto* alike = dynamic_cast<const JointImpl*>(&other);
  if (!alike || is_dependent() || alike->is_dependent() ||
      !std::ranges::equal(blocks_, alike->blocks_, {}, &Distribution::event_shape, &Distribution::event_shape)) {
    return {};
  }
  std::vector<Tensor> terms(blocks_.size());
  std::ranges::transform(blocks_, alike->blocks_, terms.begin(), exact_divergence);
  return sum_of(terms);
}

Distribution JointImpl::marginal(int coordinate) const {
  const std::size_t k = block_at(coordinate);
  return free_block(k).marginal(coordinate - starts_[k]);
}

Distribution JointImpl::marginal_of(const std::vector<int>& coordinates) const {
  if (const std::size_t whole = block_at(static_cast<int>(coordinates.size()));
      is_dependent() && whole > 1 && coordinates == iota(starts_[whole])) {
    Spec first{.kind = "joint_sequential", .parts = blocks_, .arguments = spec().arguments};
    first.parts.resize(whole);
    first.arguments.resize(whole);
    return joint_of(std::move(first));
  }
  std::vector<Distribution> kept;
  for (std::size_t k = 0; k < blocks_.size(); ++k) {
    if (const std::vector<int> own = within(k, coordinates); !own.empty())
      kept.push_back(free_block(k).marginal_of(own));
  }
  return kept.size() == 1 ? kept[0] : Blockwise::batched(kept);
}

Distribution JointImpl::conditional(const std::vector<int>& coordinates, const Tensor& values) const {
  if (is_dependent()) return given_first(coordinates, values);
  std::vector<Distribution> kept;
  int used = 0;
  for (std::size_t k = 0; k < blocks_.size(); ++k) {
    const std::vector<int> own = within(k, coordinates);
    const int count = static_cast<int>(own.size());
    if (count == 0) kept.push_back(blocks_[k]);
    if (count > 0 && count < blocks_[k].impl().event_size()) {
      kept.push_back(blocks_[k].impl().conditional(own, slice(values, used, used + count)));
    }
    used += count;
  }
  return Blockwise::batched(kept);
}

Tensor JointImpl::responsibilities(const Tensor& value) const {
  if (blocks_.size() > 1) refuse("a mixture's responsibilities");
  return blocks_[0].impl().responsibilities(split(value)[0]);
}

Distribution JointImpl::given_first(const std::vector<int>& coordinates, const Tensor& values) const {
  const int count = static_cast<int>(coordinates.size());
  const std::size_t known = block_at(count);
  if (coordinates != iota(starts_[known]) || values.rank() != 1) {
    fail<ArgumentError>("a joint with dependent parts can be conditioned only on one value of its first parts, whole");
  }
  std::vector<Tensor> earlier = split(concatenate({values, broadcast_to(0.0, {event_size() - count})}));
  earlier.resize(known);
  Spec rest{"joint_sequential"};
  for (std::size_t k = known; k < blocks_.size(); ++k) {
    rest.parts.push_back(given(blocks_[k], earlier));
    rest.arguments.push_back(spec().arguments[k]);
  }
  return joint_of(std::move(rest));
}

Distribution JointImpl::given(const Distribution& distribution, std::vector<Tensor> values) const {
  const std::vector<Tensor> arguments(spec().arguments.begin(), spec().arguments.begin() + std::ssize(values));
  for (std::size_t i = 0; i < values.size(); ++i) values[i] = cast(values[i], arguments[i].dtype());
  return replace(distribution, arguments, values);
}

std::size_t JointImpl::block_at(int coordinate) const {
  return std::ranges::upper_bound(starts_, coordinate) - starts_.begin() - 1;
}

std::vector<int> JointImpl::within(std::size_t block, const std::vector<int>& coordinates) const {
  std::vector<int> own;
  for (const int coordinate : coordinates) {
    if (block_at(coordinate) == block) own.push_back(coordinate - starts_[block]);
  }
  return own;
}

const Distribution& JointImpl::free_block(std::size_t block) const {
  if (depends_on(blocks_[block], spec().arguments)) {
    fail<ArgumentError>(
        "part {} of the joint depends on earlier parts, so its marginal has no closed form; draw samples instead",
        block);
  }
  return blocks_[block];
}

Distribution make_joint_sequential(Spec spec) { return make<JointImpl>(std::move(spec)); }
Distribution make_autoregressive(Spec spec) { return make<JointImpl>(std::move(spec)); }
Distribution make_blockwise(Spec spec) { return make<JointImpl>(std::move(spec)); }

}  // namespace mixden::detail
