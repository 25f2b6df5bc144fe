#pragma once

#include <vector>

#include "mixden/model.hpp"

namespace mixden {

/// The two sources of an ensemble's uncertainty. They add up to that of its prediction.
struct Uncertainty {
  /// The variation that the members expect of the data itself. More training rows would not reduce it.
  Tensor noise;
  /// How far the members differ. It grows away from the training rows.
  Tensor disagreement;
};

/// A model that predicts the equal mixture of its members' distributions.
///
/// `fit` trains each member on its own loss, in parallel and on the same batches, so give them different seeds. The
/// history's `loss` is the members' mean, and `val_loss` is that of the mixture.
///
///     md::Ensemble ensemble({network(1), network(2), network(3)});
///     md::fit(ensemble, x, y);
///     ensemble.variance(x_new).disagreement;
class Ensemble final : public Model {
 public:
  /// Throws ArgumentError unless the members take the same inputs, give one distribution each, and share no trainable
  /// parameter.
  explicit Ensemble(const std::vector<Model>& members, const std::string& name = {});
  /// Converts a Model that is an ensemble, as `load` or `clone` returns it. Throws ArgumentError for any other model.
  static Ensemble from(const Model& model);

  /// The members, which share their parameters with the ensemble.
  std::vector<Model> members() const;

  /// For each coordinate: `noise` is the members' mean variance, and `disagreement` the variance of their means.
  Uncertainty variance(const Feeds& x) const;
  /// In nats: `noise` is the members' mean entropy, and `disagreement` the rest of the mixture's entropy. This split
  /// suits classes and angles.
  Uncertainty entropy(const Feeds& x) const;

 private:
  Ensemble(const Model& model, std::nullptr_t) : Model(model) {}
};

}  // namespace mixden
