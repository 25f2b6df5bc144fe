#pragma once

#include <concepts>
#include <functional>
#include <initializer_list>
#include <string>
#include <utility>
#include <vector>

#include "mixden/custom.hpp"
#include "mixden/families.hpp"

// Distributions from other ones. Shapes that do not fit together are a ShapeError that shows both, and a part that
// cannot serve, such as a vector where a scalar is needed, is an ArgumentError.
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

/// A mixture of any distributions with one event shape.
class Mixture final : public Distribution {
 public:
  Mixture(const Categorical& weights, const std::vector<Distribution>& components);
};

/// 0 with the probability of `zero`, and otherwise a draw from the scalar `base`, which may be 0 too.
class ZeroInflated final : public Distribution {
 public:
  ZeroInflated(const Bernoulli& zero, const Distribution& base);
};

/// 0 with the probability of `zero`, and otherwise a draw from the scalar `base`, given that it is at least 1 if the
/// base is discrete, or else at least 0. So a base that has both a density and a mass at 0, such as a Tweedie, keeps
/// that mass.
class Hurdle final : public Distribution {
 public:
  Hurdle(const Bernoulli& zero, const Distribution& base);
};

/// A scalar distribution, given that low ≤ Y ≤ high. A bound may be infinite.
class Truncated final : public Distribution {
 public:
  Truncated(const Distribution& base, const Tensor& low, const Tensor& high);
};

/// A scalar or a vector that is kept within a box. `low` and `high` are numbers, or shared constants of the event's
/// shape, and may be infinite. The density stays high right up to a bound, and is finite on it.
///
/// A scalar or an independent coordinate is truncated. A mixture keeps its weights, and each component is bounded. In a
/// multivariate normal or t, each coordinate is truncated given those before it. Other vectors are an ArgumentError.
class Bounded final : public Distribution {
 public:
  Bounded(const Distribution& base, const Tensor& low, const Tensor& high);
};

/// The distribution of shift + scale · Y, coordinate by coordinate, computed in float64. The scale is positive.
class Affine final : public Distribution {
 public:
  Affine(const Distribution& base, const Tensor& shift, const Tensor& scale);
};

/// An invertible function of each coordinate.
class Bijector {
 public:
  /// shift + scale · x. The scale is positive, or concrete and negative throughout.
  static Bijector affine(const Tensor& shift, const Tensor& scale);
  static Bijector exp();
  static Bijector softplus();
  static Bijector sigmoid();
  static Bijector tanh();
  /// The monotone rational-quadratic spline (Durkan and others, 2019) through the points (x, y), with positive `slopes`
  /// at the points and straight lines beyond the ends. Each tensor lists two or more points along its last axis, and
  /// both `x` and `y` ascend.
  static Bijector spline(const Tensor& x, const Tensor& y, const Tensor& slopes);
  /// A bijector of your own, with any number of parameters. Throws ArgumentError if the definition is incomplete, if
  /// the parameters do not suit it, or if its functions disagree with one another at concrete parameters.
  static Bijector custom(const CustomBijector& definition, const std::vector<Tensor>& parameters = {});

  /// This function, and then `next` of its result.
  Bijector then(const Bijector& next) const;

 private:
  friend class Transformed;
  using Function = std::function<Distribution(const Distribution&)>;
  explicit Bijector(Function apply) : apply_(std::move(apply)) {}

  Function apply_;
};

/// The distribution of bijector(Y).
///
///     md::Transformed(md::Normal(0.0, 1.0), md::Bijector::sigmoid().then(md::Bijector::affine(0.0, 100.0)));
class Transformed final : public Distribution {
 public:
  Transformed(const Distribution& base, const Bijector& bijector) : Distribution(bijector.apply_(base)) {}
};

/// One part of a joint: a distribution, or a function from the values of all earlier parts, in order, to one.
/// The function runs once, on traced values.
class JointPart {
 public:
  using Function = std::function<Distribution(const TensorList& earlier)>;

  JointPart(Distribution distribution) : distribution_(std::move(distribution)) {}
  template <std::convertible_to<Function> F>
  JointPart(F function) : function_(std::move(function)) {}

  /// \cond
  Distribution given(const std::vector<Tensor>& earlier) const {
    return function_ ? function_(earlier) : distribution_;
  }
  /// \endcond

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

/// A joint distribution whose parts have names. Values are laid out as in JointSequential.
///
///     md::JointNamed({{"rate", md::Gamma(2.0, 1.0)},
///                     {"count", [](const auto& earlier) { return md::Poisson(earlier.at("rate")); }}});
class JointNamed final : public Distribution {
 public:
  /// The values of parts, by name.
  class Values {
   public:
    /// Throws ArgumentError, with the names, if there is no such part.
    Tensor at(const std::string& name) const;

   private:
    friend class JointNamed;
    std::vector<std::string> names_;
    std::vector<Tensor> values_;
  };

  /// A distribution, or a function from the earlier parts' values to one. The function runs once, on traced values.
  struct Part {
    Part(std::string label, const Distribution& distribution)
        : name(std::move(label)), given([distribution](const Values&) { return distribution; }) {}
    Part(std::string label, std::function<Distribution(const Values& earlier)> function)
        : name(std::move(label)), given(std::move(function)) {}

    std::string name;
    std::function<Distribution(const Values&)> given;
  };

  explicit JointNamed(const std::vector<Part>& parts);
  explicit JointNamed(std::initializer_list<Part> parts) : JointNamed(std::vector<Part>(parts)) {}
  /// Recovers a JointNamed from a plain Distribution, such as a model's prediction. Throws ArgumentError if `joint` was
  /// not made as a JointNamed.
  static JointNamed from(const Distribution& joint);

  std::vector<std::string> names() const;
  Values split(const Tensor& value) const;

 private:
  JointNamed(const Distribution& joint, std::nullptr_t) : Distribution(joint) {}
  static Distribution trace(const std::vector<Part>& parts);
};

/// Independent blocks, or any one distribution, as a distribution over a flat vector.
class Blockwise final : public Distribution {
 public:
  explicit Blockwise(const std::vector<Distribution>& blocks);
  explicit Blockwise(std::initializer_list<Distribution> blocks);
  explicit Blockwise(const Distribution& joint);

  /// Joins only the blocks' events, and keeps their batch axes, which broadcast. So the result can serve as the
  /// components of a MixtureSameFamily.
  static Distribution batched(const std::vector<Distribution>& blocks);
};

/// Whether the marginals, quantiles, CRPS and modes of a distribution are estimated from draws, because some
/// coordinate's marginal has no closed form. That is so for dependent joints, flows and bounded multivariate normals.
bool is_answered_from_draws(const Distribution& distribution);

}  // namespace mixden
