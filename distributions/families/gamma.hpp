#pragma once

#include "mixden/tensor.hpp"

namespace mixden::detail {

/// The logarithm of a traced gamma draw of rate 1, which for a small concentration would itself underflow.
Tensor sample_log_gamma(const Tensor& concentration, const Shape& batch, DType dtype);

}  // namespace mixden::detail
