#pragma once

#include <memory>
#include <span>

#include "mixden/model.hpp"

namespace mixden {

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
  /// The model must have one output.
  explicit Stepper(const Model& model);
  Stepper(Stepper&&) noexcept;
  Stepper& operator=(Stepper&&) noexcept;
  ~Stepper();

  std::size_t state_size() const;

  /// `x` holds one step of all inputs in order, and is never taken for padding. The state is read and overwritten,
  /// unless this throws. Copy it to fork a sequence.
  void step(const Rows& x, std::span<double> state);

  /// After a step, for a model that ends in a tensor.
  std::span<const double> output() const;

  /// After a step, for a model that ends in a distribution. These do not run the network again. A span is valid until
  /// the next call of the same function.
  double log_prob(const Rows& y);
  std::span<const double> sample(Generator& generator);
  std::span<const double> mean();
  std::span<const double> quantile(double probability);
  /// For every other query. It allocates.
  Distribution distribution() const;

 private:
  struct Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace mixden
