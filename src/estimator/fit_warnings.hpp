#pragma once

#include <string>
#include <vector>

#include "mixden/model.hpp"

// The warnings of a fit travel inside the model, so that whoever is handed its report sees them too.
namespace mixden::detail {

void attach_warnings(Model& model, const std::vector<std::string>& warnings);
std::vector<std::string> attached_warnings(const Model& model);

}  // namespace mixden::detail
