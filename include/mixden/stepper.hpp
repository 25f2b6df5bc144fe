#pragma once

#include <memory>
#include <span>

#include "mixden/predictor.hpp"

namespace mixden {

/// Whether the model has a SequenceInput, and so needs a Stepper in place of a Predictor.
bool takes_sequences(const Model& model);

/// Runs a model of sequences one step at a time, with the state in the caller's hands. It has its own copy of the
/// weights and serves one thread. As in Predictor::Workspace, calls make no allocation, lock or system call.
///
///     md::Stepper stepper(model);
///     std::vector<double> state(stepper.state_size());   // zeros begin a sequence
///     for (;;) {
///       stepper.step(x, state);
///       std::ranges::copy(stepper.sample(generator), x.begin());
///     }
class Stepper {
 public:
  /// Throws ArgumentError unless the model has a SequenceInput and one output.
  explicit Stepper(const Model& model);
  Stepper(Stepper&&) noexcept;
  Stepper& operator=(Stepper&&) noexcept;
  ~Stepper();

  /// The number of values in the state of all recurrent layers.
  std::size_t state_size() const;

  /// Advances by one step. `x` holds that step of all inputs in order, and is never treated as padding. `state` is read
  /// and overwritten, unless the call throws. Copy the state to fork a sequence.
  void step(const Rows& x, std::span<double> state);

  /// The last step's output, for a model that ends in a tensor.
  Predictor::Answer output() const;

  /// Queries of the last step's distribution, for a model that ends in one. They behave as those of
  /// Predictor::Workspace, but do not run the network again.
  double log_prob(const Rows& y);
  Predictor::Answer sample(Generator& generator);
  Predictor::Answer mean();
  Predictor::Answer mode();
  Predictor::Answer quantile(double probability);
  /// The last step's distribution, for any other query. This allocates.
  Distribution distribution() const;

 private:
  struct Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace mixden
