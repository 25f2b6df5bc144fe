#pragma once

#include "mixden/tensor.hpp"

namespace mixden::detail {

/// A monotone rational-quadratic spline, straight beyond its ends. The points lie along the last axis of each tensor,
/// and the other axes broadcast against the argument. It maps its first and last points to each other exactly.
struct Spline {
  struct Inverse {
    Tensor x;
    /// log |dx / dy|.
    Tensor log_jacobian;
  };

  /// Throws ShapeError unless all three have the same number of points, and at least two.
  void check_shapes() const;
  Tensor forward(const Tensor& value) const;
  Inverse inverse(const Tensor& value) const;

  Tensor x;
  Tensor y;
  Tensor slopes;
};

}  // namespace mixden::detail
