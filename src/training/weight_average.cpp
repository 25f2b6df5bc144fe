#include "training/weight_average.hpp"

#include <algorithm>
#include <cmath>

#include "core/fail.hpp"
#include "graph/node.hpp"
#include "kernels/updates.hpp"
#include "runtime/float_mode.hpp"

namespace mixden::detail {
namespace {

/// Step t keeps t / (t + lag) of the average until that share reaches the decay, so the initial weights fade quickly.
constexpr int lag = 9;

}  // namespace

WeightAverage::WeightAverage(const Module& model, double decay) : model_(model), decay_(decay) {
  require(decay > 0 && decay < 1, "weight_averaging", decay, "at least 0 and below 1");
}

std::vector<WeightAverage::Pair>& WeightAverage::pairs() {
  if (!pairs_.empty()) return pairs_;
  for (const auto& [path, parameter] : model_.parameters()) {
    if (parameter.variable().is_buffer) continue;
    if (!others_.find<Parameter>(path)) others_.put(path, {copy_as_buffer(parameter)});
    const Parameter& other = *others_.find<Parameter>(path);
    const auto* seen = seen_.find<Parameter>(path);
    if (describe(Entry{other}) != describe(Entry{parameter}) || (seen && parameter.size() % seen->size() != 0))
      fail<FileError>("the average of \"{}\" is damaged", path);
    pairs_.push_back({path, parameter, other, seen ? *seen : Parameter()});
  }
  return pairs_;
}

void WeightAverage::bind(const GradientProgram::Items& items) {
  items_ = items;
  pair_of_item_.assign(items->size(), nullptr);
  for (Pair& pair : pairs()) {
    const auto item = std::ranges::find(*items, pair.path, &GradientProgram::Item::path);
    pair.is_item = item != items->end();
    if (pair.is_item) pair_of_item_[item - items->begin()] = &pair;
    pair.moving = pair.is_item ? item->sparse : nullptr;
    if (!pair.moving) continue;
    const int rows = pair.weights.size() / pair.moving->width();
    if (!pair.seen.defined()) {
      pair.seen = Parameter::buffer(Tensor::shared({rows}, std::vector(rows, static_cast<double>(updates_))), float64);
      seen_.put(pair.path, {pair.seen});
    }
    if (pair.seen.size() != rows) fail<FileError>("the average of \"{}\" is damaged", pair.path);
  }
}

double WeightAverage::retention(double first, double end) const {
  const double settled = std::clamp(std::ceil(lag * decay_ / (1 - decay_)), first, end);
  double kept = end - settled == 1 ? decay_ : std::pow(decay_, end - settled);
  // The product of t / (t + lag) telescopes.
  for (int k = 0; k < lag && first < settled; ++k) kept *= (first + k) / (settled + k);
  return kept;
}

void WeightAverage::catch_up(const Pair& pair, const SparseRows* rows, std::int64_t steps) const {
  Buffer& seen = pair.seen.variable().values;
  const std::size_t width = pair.weights.size() / seen.size();
  const auto end = static_cast<double>(steps);
  with_type(pair.weights.dtype(), [&]<class T>(T) {
    const auto* weights = static_cast<const T*>(pair.weights.variable().values.data());
    auto* average = static_cast<T*>(pair.other.variable().values.data());
    for (std::size_t k = 0; k < (rows ? rows->rows().size() : seen.size()); ++k) {
      const std::size_t row = rows ? rows->rows()[k] : k;
      if (!(seen[row] < end)) continue;
      const auto gain = static_cast<T>(1 - retention(seen[row], end));
      for (std::size_t i = row * width; i < (row + 1) * width; ++i) average[i] += gain * (weights[i] - average[i]);
      seen.set(row, end);
    }
  });
}

void WeightAverage::before_step(const GradientProgram::Items& items) {
  if (items != items_) bind(items);
  const FloatMode mode(true);
  for (const Pair& pair : pairs()) {
    if (pair.seen.defined()) catch_up(pair, pair.moving, updates_);
  }
}

void WeightAverage::after_step(const GradientProgram& program) {
  const auto count = static_cast<double>(updates_++);
  const double gain = 1 - std::min(decay_, count / (count + lag));
  const auto approach = [gain](const Pair& pair, std::pair<std::size_t, std::size_t> part) {
    // A table's rows catch up with this step too, before they next move.
    if (pair.seen.defined()) return;
    const auto [first, size] = part;
    updates(pair.weights.dtype())
        .approach(pair.other.variable().values.data(first), pair.weights.variable().values.data(first), size, gain);
  };
  program.for_parts(*items_, [&](std::size_t k, Threads::Part part) {
    if (const Pair* pair = pair_of_item_[k]) approach(*pair, part.of(pair->weights.size(), k));
  });
  const FloatMode mode(true);
  for (const Pair& pair : pairs()) {
    if (!pair.is_item) approach(pair, {0, pair.weights.size()});
  }
}

void WeightAverage::show(bool average) {
  if (average == is_shown_) return;
  for (const Pair& pair : pairs()) {
    if (average && pair.seen.defined()) catch_up(pair, nullptr, updates_);
    Buffer& weights = pair.weights.variable().values;
    auto* bytes = static_cast<std::byte*>(weights.data());
    std::swap_ranges(bytes, bytes + weights.bytes(), static_cast<std::byte*>(pair.other.variable().values.data()));
  }
  is_shown_ = average;
}

void WeightAverage::track(Tracker& tracker) {
  tracker("updates", updates_);
  tracker("swapped", is_shown_);
  tracker("weights", others_);
  tracker("seen", seen_);
}

}  // namespace mixden::detail
