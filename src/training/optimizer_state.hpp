#pragma once

#include <string>
#include <vector>

#include "kernels/updates.hpp"
#include "mixden/optimizers.hpp"
#include "training/gradient_program.hpp"

namespace mixden::detail {

/// What the program chose.
struct UpdateRule {
  /// "sgd", "nesterov", "rmsprop", "adam" or "multi".
  std::string kind;
  Schedule rate{};
  double first_decay = 0;
  double second_decay = 0;
  double epsilon = 1;
  double weight_decay = 0;
  Clipping clip{};
};

/// What an optimizer worked out for one list of gradients. A copy starts without it.
struct Binding {
  Binding() = default;
  Binding(const Binding&) {}
  Binding& operator=(const Binding&) = delete;

  GradientProgram::Items items;
  std::uint64_t slots_version = 0;
  /// For a MultiOptimizer: the items of each part.
  std::vector<GradientProgram::Items> shares;
  /// For the others: the addresses for each item.
  std::vector<Update> updates;
};

struct OptimizerState {
  UpdateRule rule;
  std::vector<MultiOptimizer::Part> parts{};
  std::int64_t steps = 0;
  double rate_factor = 1;
  Store slots{};
  Binding binding{};
  /// The text that is being tracked.
  std::string config{};
};

/// Throws ArgumentError for a number outside its range.
void check(const UpdateRule& rule);

/// The rules and claims as JSON text, and an optimizer without state from such a text.
std::string write_config(const OptimizerState& state);
Optimizer read_config(const std::string& text);

/// The items of each part of a MultiOptimizer. Its claims become paths, which a file can hold.
std::vector<GradientProgram::Items> share_out(std::vector<MultiOptimizer::Part>& parts, const Module& module,
                                              const GradientProgram::Items& items);

}  // namespace mixden::detail
