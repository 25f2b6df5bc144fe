#include "training/weight_average.hpp"

#include <algorithm>

#include "core/fail.hpp"
#include "graph/node.hpp"
#include "kernels/updates.hpp"
#include "runtime/float_mode.hpp"

namespace mixden::detail {

WeightAverage::WeightAverage(const Module& model, double decay) : model_(model), decay_(decay) {
  require(decay > 0 && decay < 1, "weight_averaging", decay, "at least 0 and below 1");
}

const std::vector<std::pair<Parameter, Parameter>>& WeightAverage::pairs() {
  if (!pairs_.empty()) return pairs_;
  for (const auto& [path, parameter] : model_.parameters()) {
    if (parameter.variable().is_buffer) continue;
    if (!others_.find<Parameter>(path)) others_.put(path, {copy_as_buffer(parameter)});
    const Parameter& other = *others_.find<Parameter>(path);
    if (describe({other}) != describe({parameter})) fail<FileError>("the average of \"{}\" is damaged", path);
    pairs_.emplace_back(parameter, other);
  }
  return pairs_;
}

void WeightAverage::update() {
  // The average starts with a short memory, so that the first weights do not linger in it.
  const auto count = static_cast<double>(updates_++);
  const double gain = 1 - std::min(decay_, count / (count + 9));
  const FloatMode mode(true);
  for (const auto& [weights, average] : pairs()) {
    updates(weights.dtype())
        .approach(average.variable().values.data(), weights.variable().values.data(), weights.size(), gain);
  }
}

void WeightAverage::show(bool average) {
  if (average == is_shown_) return;
  for (const auto& [weights, other] : pairs()) {
    auto* bytes = static_cast<std::byte*>(weights.variable().values.data());
    std::swap_ranges(bytes, bytes + weights.variable().values.bytes(),
                     static_cast<std::byte*>(other.variable().values.data()));
  }
  is_shown_ = average;
}

void WeightAverage::track(Tracker& tracker) {
  tracker("updates", updates_);
  tracker("swapped", is_shown_);
  tracker("weights", others_);
}

}  // namespace mixden::detail
