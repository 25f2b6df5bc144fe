#pragma once

#include <concepts>
#include <functional>
#include <string>
#include <vector>

#include "mixden/layers.hpp"

namespace mixden {

/// Each row's loss, from a model's traced outputs and the row's target. Elements within a row are summed.
///
///     md::Loss absolute = [](const md::Outputs& y, const md::Tensor& target) { return md::abs(y.tensor() - target); };
class Loss {
 public:
  /// The target has the shape `{columns}` and the element type of its table.
  using Function = std::function<Tensor(const Outputs& outputs, const Tensor& target)>;

  /// What a target may hold besides finite numbers.
  enum class Allow { nothing, infinities, nan };

  /// One summand. Build a loss from these for a target that may hold NaN or infinities.
  struct Term {
    /// The name of the output that `function` receives. If empty, it receives all outputs.
    std::string output;
    Function function;
    bool takes_target = true;
    Tensor weight = 1.0;
    Allow allow = Allow::nothing;
    /// Whether the target holds values of the output's distribution, so that a new head can take its units from them.
    bool target_is_outcome = false;
  };

  /// The negative log-likelihood of each output that is a distribution.
  Loss() = default;

  template <std::convertible_to<Function> F>
  Loss(F function) : terms_{{"", std::move(function)}} {}

  /// A loss that needs no target.
  template <std::invocable<const Outputs&> F>
  Loss(F function)
      : terms_{{"", [function](const Outputs& outputs, const Tensor&) -> Tensor { return function(outputs); }, false}} {
  }

  explicit Loss(std::vector<Term> terms) : terms_(std::move(terms)) {}
  const std::vector<Term>& terms() const { return terms_; }

 private:
  std::vector<Term> terms_;
};

namespace losses {

/// For a model that ends in a distribution.
Loss negative_log_likelihood();
/// For a plain model: the loss builds the distribution, from the model's only output or from all of them in order.
Loss negative_log_likelihood(const Head& head);
Loss negative_log_likelihood(const TensorFunction<Distribution>& distribution);

/// The negative log-likelihood of what was observed. NaN in the target is a missing coordinate.
Loss with_missing_targets();
/// The negative log-likelihood of censored targets. A row holds every coordinate's lower bound, and then the upper
/// bounds. The two are equal for a value that was observed, and infinite where there is no bound.
Loss with_censored_targets();
/// The continuous ranked probability score, summed over coordinates, for normals and their mixtures.
Loss crps();

/// The mean squared error over a row's elements, as in Keras.
Loss squared_error();
/// The output is logits. The target is a class, or a probability for each class.
Loss cross_entropy();
/// The outputs are logits and the targets probabilities. The loss is the mean over a row's elements, as in Keras.
Loss binary_cross_entropy();

struct Weighted {
  std::string output;
  Loss loss;
  /// Use a `Parameter::buffer` for a weight that a callback changes.
  Tensor weight = 1.0;
};

/// The weighted sum of losses on named outputs. The terms take the target tables in this order.
Loss weighted(const std::vector<Weighted>& terms);

}  // namespace losses
}  // namespace mixden
