#pragma once

#include <string_view>

#include "onnx/layout.hpp"

namespace mixden::detail::onnx {

/// The mean, standard deviation and class probabilities of a traced distribution, in float64 and in operations that
/// ONNX has. The constructor throws ArgumentError if they have no such form.
class Moments {
 public:
  Moments(Distribution distribution, const Packed& packed);

  /// Both have the shape batch + event.
  const Tensor& mean() const { return mean_; }
  const Tensor& stddev() const { return stddev_; }
  /// The probabilities that a coordinate is 0, 1, … `classes` − 1.
  Tensor probabilities(int coordinate, int classes) const;

 private:
  Distribution distribution_;
  /// Empty unless the library too answers from draws.
  Tensor draws_;
  Tensor mean_;
  Tensor stddev_;
};

[[noreturn]] void refuse_moments(std::string_view reason);

}  // namespace mixden::detail::onnx
