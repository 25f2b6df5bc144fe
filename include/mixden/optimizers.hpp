#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <variant>
#include <vector>

#include "mixden/layers.hpp"
#include "mixden/objective.hpp"
#include "mixden/schedule.hpp"

// The update rules and the defaults are those of Keras 3.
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

  void step(const Gradients& gradients);

  std::int64_t steps() const;
  /// The next step's learning rate. For a MultiOptimizer, that of its first part.
  double rate() const;
  /// Multiplies all later rates, but takes none below `least`.
  void scale_rate(double factor, double least = 0);
  /// A part of a MultiOptimizer.
  const Optimizer& part(const std::string& name) const;

  void track(Tracker& tracker) override;

  explicit Optimizer(detail::OptimizerState state);
  detail::OptimizerState& state() const { return *state_; }

 private:
  std::unique_ptr<detail::OptimizerState> state_;
};

/// 0 turns a limit off.
struct Clipping {
  /// Scales all gradients together, so that their joint norm is at most this.
  double norm = 0;
  /// Then clamps each element to ± this.
  double value = 0;
};

struct SGDOptions {
  Schedule rate = 1e-2;
  double momentum = 0;
  bool nesterov = false;
  Clipping clip{};
};

struct RMSpropOptions {
  Schedule rate = 1e-3;
  double rho = 0.9;
  double momentum = 0;
  /// Under the square root.
  double epsilon = 1e-7;
  Clipping clip{};
};

struct AdamOptions {
  Schedule rate = 1e-3;
  double beta_1 = 0.9;
  double beta_2 = 0.999;
  /// Added to √v before its bias is corrected.
  double epsilon = 1e-7;
  Clipping clip{};
};

class SGD final : public Optimizer {
 public:
  explicit SGD(const SGDOptions& options = {});
  explicit SGD(double rate) : SGD(SGDOptions{.rate = rate}) {}
};

class RMSprop final : public Optimizer {
 public:
  explicit RMSprop(const RMSpropOptions& options = {});
  explicit RMSprop(double rate) : RMSprop(RMSpropOptions{.rate = rate}) {}
};

class Adam final : public Optimizer {
 public:
  explicit Adam(const AdamOptions& options = {});
  explicit Adam(double rate) : Adam(AdamOptions{.rate = rate}) {}
};

/// Adam, after multiplying every weight by 1 − rate · weight_decay.
class AdamW final : public Optimizer {
 public:
  explicit AdamW(const AdamOptions& options = {}, double weight_decay = 0.004);
  explicit AdamW(double rate, double weight_decay = 0.004) : AdamW(AdamOptions{.rate = rate}, weight_decay) {}
};

/// Gives each trainable parameter to exactly one of several optimizers.
///
///     md::MultiOptimizer({{"trunk", md::SGD(0.01), {hidden}}, {"head", md::Adam(), {"distribution"}}})
class MultiOptimizer final : public Optimizer {
 public:
  struct Part {
    std::string name;
    Optimizer optimizer;
    /// Layers, or paths. A path takes all that lies below it.
    std::vector<std::variant<std::string, Layer>> claims;
  };

  explicit MultiOptimizer(const std::vector<Part>& parts);
};

}  // namespace mixden
