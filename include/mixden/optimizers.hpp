#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <variant>
#include <vector>

#include "mixden/layers.hpp"
#include "mixden/objective.hpp"
#include "mixden/schedule.hpp"

// The update rules and the defaults are those of Keras 3. An option outside its range is an ArgumentError.
namespace mixden {

namespace detail {
struct OptimizerState;
}

/// An update rule and its state, which is keyed by the parameters' paths. A copy has state of its own.
class Optimizer : public Module {
 public:
  Optimizer(const Optimizer& other);
  Optimizer& operator=(const Optimizer& other);
  Optimizer(Optimizer&& other) noexcept;
  Optimizer& operator=(Optimizer&& other) noexcept;
  ~Optimizer() override;

  /// Updates the parameters. Throws ArgumentError, and changes nothing, if the optimizer's state belongs to another
  /// model, or a MultiOptimizer leaves a parameter unclaimed or claims one twice.
  void step(const Gradients& gradients);

  /// The number of steps taken.
  std::int64_t steps() const;
  /// The next step's learning rate. For a MultiOptimizer, that of its first part.
  double learning_rate() const;
  /// Multiplies all later rates by `factor`, but does not lower the next step's rate below `least`.
  void scale_learning_rate(double factor, double least = 0);
  /// A part of a MultiOptimizer. If there is none of this name, throws an ArgumentError that lists the names.
  const Optimizer& part(const std::string& name) const;

  void track(Tracker& tracker) override;

  /// \cond
  explicit Optimizer(detail::OptimizerState state);
  detail::OptimizerState& state() const { return *state_; }
  /// \endcond

 private:
  std::unique_ptr<detail::OptimizerState> state_;
};

/// Limits on the gradients before a step. 0 turns a limit off.
struct Clipping {
  /// Scales all gradients together, so that their joint norm is at most this. In a MultiOptimizer, those of the part.
  double norm = 0;
  /// Then clamps each element to ± this.
  double value = 0;
};

struct SGDOptions {
  Schedule learning_rate = 1e-2;
  double momentum = 0;
  bool nesterov = false;
  Clipping clip{};
};

struct RMSpropOptions {
  Schedule learning_rate = 1e-3;
  double rho = 0.9;
  double momentum = 0;
  /// Added to the average square, under the root.
  double epsilon = 1e-7;
  Clipping clip{};
};

struct AdamOptions {
  Schedule learning_rate = 1e-3;
  double beta_1 = 0.9;
  double beta_2 = 0.999;
  /// Added to √v before its bias is corrected.
  double epsilon = 1e-7;
  Clipping clip{};
};

/// Gradient descent, with momentum if asked.
class SGD final : public Optimizer {
 public:
  explicit SGD(const SGDOptions& options = {});
  explicit SGD(double learning_rate) : SGD(SGDOptions{.learning_rate = learning_rate}) {}
};

/// Divides each gradient by the root of its average square.
class RMSprop final : public Optimizer {
 public:
  explicit RMSprop(const RMSpropOptions& options = {});
  explicit RMSprop(double learning_rate) : RMSprop(RMSpropOptions{.learning_rate = learning_rate}) {}
};

/// Kingma and Ba (2015).
class Adam final : public Optimizer {
 public:
  explicit Adam(const AdamOptions& options = {});
  explicit Adam(double learning_rate) : Adam(AdamOptions{.learning_rate = learning_rate}) {}
};

/// Adam, after multiplying every weight by 1 − rate · weight_decay.
class AdamW final : public Optimizer {
 public:
  explicit AdamW(const AdamOptions& options = {}, double weight_decay = 0.004);
  explicit AdamW(double learning_rate, double weight_decay = 0.004)
      : AdamW(AdamOptions{.learning_rate = learning_rate}, weight_decay) {}
};

/// Gives each trainable parameter to exactly one of several optimizers.
///
///     md::MultiOptimizer({{"trunk", md::SGD(0.01), {hidden}}, {"head", md::Adam(), {"distribution"}}})
class MultiOptimizer final : public Optimizer {
 public:
  struct Part {
    std::string name;
    Optimizer optimizer;
    /// What this optimizer trains: layers, or paths. A path takes all parameters below it.
    std::vector<std::variant<std::string, Layer>> claims;
  };

  explicit MultiOptimizer(const std::vector<Part>& parts);
};

}  // namespace mixden
