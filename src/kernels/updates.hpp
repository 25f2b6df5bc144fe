#pragma once

#include <cstddef>

#include "mixden/shape.hpp"

namespace mixden::detail {

/// One optimizer step on one array. With g = gradient · gradient_scale clamped to ±gradient_limit, the weights are
/// first multiplied by `shrink`, then moved by the rule. Arrays must be padded as a Buffer is.
struct Update {
  void* weights = nullptr;
  const void* gradient = nullptr;
  /// The optimizer's two slots for each weight. `sgd` and `nesterov` need no `second`.
  void* first = nullptr;
  void* second = nullptr;
  std::size_t count = 0;
  double gradient_scale = 1;
  double gradient_limit = 0;
  double shrink = 1;
  double rate = 0;
  double first_decay = 0;
  double second_decay = 0;
  double epsilon = 0;
};

struct Updates {
  /// first ← first_decay · first − rate · g; weights += first.
  void (*sgd)(const Update&);
  /// As `sgd`, but weights += first_decay · first − rate · g.
  void (*nesterov)(const Update&);
  /// second averages g²; first ← first_decay · first + rate · g / √(second + ε); weights −= first.
  void (*rmsprop)(const Update&);
  /// first averages g and second g²; weights −= rate · first / (√second + ε).
  void (*adam)(const Update&);
  /// average += gain · (values − average).
  void (*approach)(void* average, const void* values, std::size_t count, double gain);
};

const Updates& updates(DType dtype);

}  // namespace mixden::detail
