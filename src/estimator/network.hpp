#pragma once

#include "estimator/blueprint.hpp"

namespace mixden::detail {

/// An untrained network, or an Ensemble of `options.ensemble` of them.
Model build_model(const Blueprint& blueprint);

/// The members of an Ensemble, or 1 for any other model.
int count_networks(const Model& model);

/// About how many multiplications one network takes for a row.
double network_products(const Blueprint& blueprint);

/// The least memory that training and saving one network takes, in bytes.
double network_bytes(const Blueprint& blueprint);

/// Throws if the user's own trunk or head gives the wrong shape, or shares trainable weights between networks.
void check_own_parts(const Blueprint& blueprint);

}  // namespace mixden::detail
