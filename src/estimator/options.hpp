#pragma once

#include "mixden/estimator.hpp"

namespace mixden::detail {

/// The index of the target with this name: an exact match, or else one by `name_key`, as a table's columns are found.
std::optional<int> find_target(const EstimatorOptions& options, const std::string& name);

/// The options travel inside the model, so that every checkpoint of it is a whole estimator.
void attach_options(Model& model, const EstimatorOptions& options);
/// Absent for a model that no estimator built. Throws DataError if the saved options do not suit the model.
std::optional<EstimatorOptions> attached_options(const Model& model);

}  // namespace mixden::detail
