#pragma once

#include "state/store.hpp"

namespace mixden::detail {

/// An exponential moving average of a model's weights, which can trade places with them.
class WeightAverage final : public Module {
 public:
  WeightAverage(const Module& model, double decay);

  /// After each step.
  void update();
  /// Whether the model should hold the average, or the weights that the optimizer moves.
  void show(bool average);

  void track(Tracker& tracker) override;

 private:
  /// The model's parameters, each with the other set of its values.
  const std::vector<std::pair<Parameter, Parameter>>& pairs();

  const Module& model_;
  double decay_;
  std::int64_t updates_ = 0;
  bool is_shown_ = false;
  Store others_;
  std::vector<std::pair<Parameter, Parameter>> pairs_;
};

}  // namespace mixden::detail
