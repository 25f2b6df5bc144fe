#pragma once

#include <vector>

#include "mixden/model.hpp"

namespace mixden {

/// The two sources of an ensemble's uncertainty. They add up to that of its prediction.
struct Uncertainty {
  /// What the members expect the data to vary by. More rows would not reduce it.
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
  /// The members take the same inputs, give one distribution each, and share no trainable parameter. Otherwise it
  /// throws ArgumentError.
  explicit Ensemble(const std::vector<Model>& members, const std::string& name = {});
  /// A loaded ensemble as an Ensemble again. Throws ArgumentError for any other model.
  static Ensemble from(const Model& model);

  /// They share their parameters with the ensemble.
  std::vector<Model> members() const;

  /// The members' mean variance, and the variance of their means, for each coordinate.
  Uncertainty variance(const Feeds& x) const;
  /// The members' mean entropy, and what their mixture has beyond that, in nats. It suits classes and angles.
  Uncertainty entropy(const Feeds& x) const;

 private:
  Ensemble(const Model& model, std::nullptr_t) : Model(model) {}
};

}  // namespace mixden
