#pragma once

#include <functional>
#include <span>
#include <vector>

#include "mixden/random.hpp"
#include "mixden/tensor.hpp"

namespace mixden {

namespace detail {
struct Variable;
}

/// Fills a parameter's initial values, in row-major order.
using Initializer = std::function<void(std::span<double> values, const Shape& shape, Generator& generator)>;

/// Named as in Keras. A kernel's last axis is its outputs, and all other axes count as its inputs. The Glorot, He and
/// LeCun normals are cut off at two standard deviations.
namespace initializers {
Initializer constant(double value);
Initializer zeros();
Initializer ones();
Initializer normal(double stddev);
Initializer uniform(double limit);
Initializer glorot_uniform();
Initializer glorot_normal();
Initializer he_uniform();
Initializer he_normal();
Initializer lecun_normal();
/// A matrix whose rows, or columns if those are fewer, are orthonormal.
Initializer orthogonal();
}  // namespace initializers

/// Adds l1 · Σ|w| + l2 · Σw² to the loss.
struct Penalty {
  double l1 = 0;
  double l2 = 0;
};

/// A shared tensor whose values can change. Copies refer to the same values.
class Parameter : public Tensor {
 public:
  Parameter() = default;

  /// Starts from the values of a concrete, shared tensor.
  explicit Parameter(const Tensor& values, DType dtype = float32, Penalty penalty = {});

  /// A parameter that is initialized when it becomes part of a model, from the model's seed and the parameter's path.
  /// The values therefore do not depend on what else was built before.
  Parameter(const Shape& shape, Initializer initializer, DType dtype = float32, Penalty penalty = {});

  /// A number that is saved but not trained, such as a loss weight that a callback anneals.
  static Parameter buffer(const Tensor& values, DType dtype = float32);

  /// Replaces the values, in row-major order. Throws ShapeError unless they fill the shape, and ArgumentError for NaN.
  void assign(const std::vector<double>& values);

  /// A frozen parameter keeps its values during training.
  void freeze(bool frozen = true);
  /// False for a buffer, and while it is frozen.
  bool is_trainable() const;

  /// \cond
  explicit Parameter(const std::shared_ptr<detail::Variable>& variable);
  detail::Variable& variable() const;
  /// \endcond
};

}  // namespace mixden
