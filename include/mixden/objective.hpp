#pragma once

#include <memory>
#include <string>
#include <vector>

#include "mixden/execution.hpp"
#include "mixden/module.hpp"

namespace mixden {

class Cluster;

namespace detail {
class GradientProgram;
}

/// The loss of one batch, and its gradient by each trainable parameter. This is a view, which the objective's next call
/// overwrites. It is never saved.
class Gradients {
 public:
  /// The mean over the rows, plus the penalties.
  double loss() const;
  /// A copy of the gradient by the parameter at a path. It is zero if the loss does not depend on that parameter.
  Tensor operator[](const std::string& path) const;

  /// \cond
  explicit Gradients(std::shared_ptr<const detail::GradientProgram> program) : program_(std::move(program)) {}
  const detail::GradientProgram& program() const { return *program_; }
  /// \endcond

 private:
  std::shared_ptr<const detail::GradientProgram> program_;
};

/// A loss that is traced once and then computed batch after batch, for a training loop of your own.
///
///     md::Tensor x = md::Input(10);
///     md::Objective objective(network, {x}, md::square(network.decode(network.encode(x)) - x));
///     for (const md::Rows& batch : batches) optimizer.step(objective(batch, generator));
class Objective {
 public:
  /// `loss` is each row's loss; elements within a row are summed. `module` holds the parameters, and must outlive the
  /// objective. Parameters that have no values yet are initialized from seed 0; for another seed, call
  /// `module.initialize` afterwards.
  Objective(const Module& module, const std::vector<Tensor>& inputs, const Tensor& loss, Execution execution = {});

  /// Computes the loss and gradients of a batch. Throws NumericError, which names the row or parameter, if the loss or
  /// a gradient is not finite. Dropout and samples take their noise from the generator.
  Gradients operator()(const Feeds& batch, Generator& generator);
  /// For a loss without noise.
  Gradients operator()(const Feeds& batch);

  /// From now on, each call takes this rank's share of a batch, which may be empty, and gives the loss and gradients
  /// of the whole batch. All ranks must have the same parameters, and generators in the same state.
  void distribute(Cluster& cluster);

 private:
  std::shared_ptr<detail::GradientProgram> program_;
};

}  // namespace mixden
