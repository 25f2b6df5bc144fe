#pragma once

#include <array>
#include <string>
#include <string_view>
#include <vector>

#include "kernels/updates.hpp"
#include "mixden/optimizers.hpp"
#include "training/gradient_program.hpp"

namespace mixden::detail {

/// An optimizer's settings.
struct UpdateRule {
  /// The name of a Method, or "multi".
  std::string kind;
  Schedule rate{};
  double first_decay = 0;
  double second_decay = 0;
  double epsilon = 1;
  double weight_decay = 0;
  Clipping clip{};
};

/// How one kind of optimizer takes a step.
struct Method {
  std::string_view name;
  void (*Updates::*kernel)(const Update&);
  /// What the options and a file call `first_decay` and `second_decay`. Without a second there is no slot "v", and no
  /// epsilon.
  const char* first_decay;
  const char* second_decay = nullptr;
  bool corrects_bias = false;
};

/// Throws DataError for an unknown name.
const Method& method_named(std::string_view name);

/// An optimizer's cache for one list of gradients. A copy of the optimizer starts with an empty cache.
struct Binding {
  Binding() = default;
  Binding(const Binding&) {}
  Binding& operator=(const Binding&) = delete;

  GradientProgram::Items items;
  std::uint64_t slots_version = 0;
  /// For a MultiOptimizer: the items of each part.
  std::vector<GradientProgram::Items> shares;
  /// For any other optimizer: the addresses of each item's weights, gradient and slots.
  std::vector<Update> updates;
  /// For each item that is a table, room for the rows that a step moves: their weights and their two slots.
  std::vector<std::array<Buffer, 3>> rows;
};

struct OptimizerState {
  UpdateRule rule;
  std::vector<MultiOptimizer::Part> parts{};
  std::int64_t steps = 0;
  double rate_factor = 1;
  Store slots{};
  Binding binding{};
  /// What `write_config` gives. It changes only with the claims.
  std::string config{};
};

/// Throws ArgumentError for a number outside its range.
void check(const UpdateRule& rule);

/// The rules and claims as JSON text, and an optimizer without state from such a text.
std::string write_config(const OptimizerState& state);
Optimizer read_config(const std::string& text);

/// Such as "adam", or "multi sgd adam". Optimizers with equal kinds can take over each other's state.
std::string kinds_of(const Optimizer& optimizer);

/// Turns claims of layers into claims of paths, which a file can hold.
void name_claims(OptimizerState& state, const Module& module);

/// The items of each part of a MultiOptimizer, whose claims have been named.
std::vector<GradientProgram::Items> items_by_part(const std::vector<MultiOptimizer::Part>& parts, const Module& module,
                                                  const GradientProgram::Items& items);

}  // namespace mixden::detail
