#pragma once

#include "estimator/choices.hpp"
#include "estimator/schema.hpp"
#include "mixden/fit.hpp"

// A run goes on with the network and the plan that it has, which another release may have made otherwise.
namespace mixden::detail {

/// Those of the run that a file holds. Throws FileError if it is not the run that this schema describes.
Choices saved_choices(const Schema& schema, const Model& saved, const std::filesystem::path& path);

/// The plan of that run, without its loss and its epochs.
FitOptions saved_plan(const Model& saved);

/// How many epochs it has in all, on so many rows, since release 1.0 did not record that.
int saved_epochs(const Model& saved, std::size_t rows);

}  // namespace mixden::detail
