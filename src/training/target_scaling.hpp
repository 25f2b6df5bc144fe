#pragma once

#include "mixden/layers.hpp"
#include "training/dataset.hpp"

namespace mixden::detail {

/// The mean and deviation of each of a target's coordinates, over its finite values in the training rows of all ranks.
/// `inputs` has a leaf for each feed of the data, of which number `target` is the target, and the last holds the rows'
/// weights if they are `weighted`.
Scaling target_scaling(Dataset& data, std::span<const Tensor> inputs, std::size_t target, int coordinates,
                       bool weighted, Cluster* cluster);

}  // namespace mixden::detail
