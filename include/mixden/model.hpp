#pragma once

#include <cstdint>
#include <initializer_list>
#include <map>
#include <string>
#include <variant>
#include <vector>

#include "mixden/execution.hpp"
#include "mixden/layers.hpp"

namespace mixden {

namespace detail {
class ModelImpl;
}

struct ModelOptions {
  std::string name{};
  /// Together with each parameter's path, the seed decides the initial weights.
  std::uint64_t seed = 0;
  /// Names for parameters that lambdas use and that belong to no layer.
  std::map<std::string, Parameter> parameters{};
};

/// A network from inputs to outputs. It is a layer too, so it can be part of a larger one, and like any layer it is a
/// handle: training a copy trains the original. `clone` gives a model of its own.
///
///     md::Tensor x = md::Input(3);
///     md::Model model(x, head(hidden(x)));
class Model : public Layer {
 public:
  /// Throws ArgumentError if the outputs depend on an input that is not listed, or on a parameter without a path.
  Model(const Tensor& input, const Outputs& outputs, const ModelOptions& options = {});
  Model(const std::vector<Tensor>& inputs, const Outputs& outputs, const ModelOptions& options = {});

  const std::vector<Tensor>& inputs() const;
  /// The traced outputs, from which a loss or a larger model can be built.
  const Outputs& outputs() const;

  // `predict`, `run` and `log_prob` may be called from many threads at once, though not during `fit`, and a row's
  // result does not depend on the other rows. They throw ShapeError for tables that do not fit, DataError for an input
  // that is not finite, and NumericError for a result that is NaN.

  /// Each row's distribution.
  Distribution predict(const Feeds& x) const { return run(x).distribution(); }
  /// All outputs. `seed` matters only to a model that draws samples.
  Outputs run(const Feeds& x, std::uint64_t seed = 0) const;
  /// Each row's log-likelihood, in one pass. `y` has a table for each output that is a distribution.
  Tensor log_prob(const Feeds& x, const Feeds& y) const;
  /// Sets how `predict`, `run` and `log_prob` execute. The setting is neither saved nor cloned.
  void set_execution(Execution execution);

  /// A model or exposed function within this model, by its path; the two share their parameters. In a loaded model
  /// every layer is a part too, which gives access to its parameters but cannot be called. An unknown path is an
  /// ArgumentError that lists the parts.
  Model part(const std::string& path) const;

  /// A table of the layers.
  std::string summary() const;

  /// A model with the same structure and state, and nothing shared.
  Model clone() const;
  /// Drops the optimizer's state, the history and the rest of what `fit` left, so that a saved file is smaller.
  void forget_training();

  /// \cond
  explicit Model(const std::shared_ptr<detail::ModelImpl>& impl);
  detail::ModelImpl& body() const;
  /// \endcond
};

/// A model made of an Input and then layers, each of which takes the output of the one before.
class Sequential final : public Model {
 public:
  using Step = std::variant<Tensor, Layer>;

  Sequential(std::initializer_list<Step> steps);
  explicit Sequential(const std::vector<Step>& steps, const ModelOptions& options = {});
};

/// Call this from a module's `track` to save one of its functions, so that `load(file).part(name)` can call it.
///
///     md::expose(tracker, "encode", {md::Input(784)}, [this](const md::Tensor& x) { return encode(x); });
void expose(Tracker& tracker, const std::string& name, const std::vector<Tensor>& inputs,
            const TensorFunction<Outputs>& function);

}  // namespace mixden
