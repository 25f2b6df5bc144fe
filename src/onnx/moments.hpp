#pragma once

#include <string_view>

#include "onnx/layout.hpp"

namespace mixden::detail::onnx {

/// The first answers about a traced distribution, in operations that ONNX has, and in float64. Throws ArgumentError if
/// there is no such form.
class Moments {
 public:
  Moments(Distribution distribution, const Packed& packed);

  /// Of the shape batch + event.
  const Tensor& mean() const { return mean_; }
  const Tensor& stddev() const { return stddev_; }
  /// That a coordinate is 0, 1, … `classes` − 1.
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
