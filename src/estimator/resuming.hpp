#pragma once

#include "estimator/choices.hpp"
#include "estimator/schema.hpp"
#include "mixden/fit.hpp"

// A resumed run keeps its saved network and plan, since the release that began it may have had another recipe.
namespace mixden::detail {

/// The choices of the saved run. Throws FileError if that run had other columns or options than the schema.
Choices saved_choices(const Schema& schema, const Model& saved, const std::filesystem::path& path);

/// The options of the saved run, without its loss and its epochs.
FitOptions saved_plan(const Model& saved);

/// The total epochs of a saved run on `rows` rows, for files from release 1.0, which did not record them.
int saved_epochs(const Model& saved, std::size_t rows);

}  // namespace mixden::detail
