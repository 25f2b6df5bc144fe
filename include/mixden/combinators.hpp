#pragma once

#include <concepts>
#include <functional>
#include <initializer_list>
#include <vector>

#include "mixden/families.hpp"

namespace mixden {

/// Makes the last `axes` batch axes part of the event.
class Independent final : public Distribution {
 public:
  explicit Independent(const Distribution& base, int axes = 1);
};

/// A mixture whose components lie along the last batch axis of `components`.
class MixtureSameFamily final : public Distribution {
 public:
  MixtureSameFamily(const Categorical& weights, const Distribution& components);
};

/// The distribution of shift + scale · Y, coordinate by coordinate, computed in float64. The scale is positive.
class Affine final : public Distribution {
 public:
  Affine(const Distribution& base, const Tensor& shift, const Tensor& scale);
};

/// One part of a joint: a distribution, or a function from the values of all earlier parts, in order, to one.
/// The function runs once, on traced values.
class JointPart {
 public:
  using Function = std::function<Distribution(const std::vector<Tensor>& earlier)>;

  JointPart(Distribution distribution) : distribution_(std::move(distribution)) {}
  template <std::convertible_to<Function> F>
  JointPart(F function) : function_(std::move(function)) {}

  Distribution given(const std::vector<Tensor>& earlier) const {
    return function_ ? function_(earlier) : distribution_;
  }

 private:
  Distribution distribution_;
  Function function_;
};

/// The joint distribution of its parts. A value is the parts' values, each flattened, one after another.
///
///     md::JointSequential({md::Normal(0.0, 1.0), [](const auto& earlier) { return md::Normal(earlier[0], 1.0); }});
class JointSequential final : public Distribution {
 public:
  explicit JointSequential(const std::vector<Distribution>& parts);
  explicit JointSequential(const std::vector<JointPart>& parts);
  explicit JointSequential(std::initializer_list<JointPart> parts);

  /// The value of each part, in its own shape.
  std::vector<Tensor> split(const Tensor& value) const;
};

/// Independent blocks, or any one distribution, as a distribution over a flat vector.
class Blockwise final : public Distribution {
 public:
  explicit Blockwise(const std::vector<Distribution>& blocks);
  explicit Blockwise(std::initializer_list<Distribution> blocks);
  explicit Blockwise(const Distribution& joint);
};

}  // namespace mixden
