#pragma once

#include <functional>

#include "core/json.hpp"
#include "mixden/distribution.hpp"

// The JSON form of a distribution, with numbers for parameters, as docs/distributions.md describes it. It differs
// from the form in saved_form.hpp, whose parameters are positions in a graph.
namespace mixden::detail {

/// A function that gives the form of any row.
std::function<Json(std::size_t row)> form_writer(const Distribution& distribution);
Distribution read_form(const Json& form);

/// One row of a constant as nested lists, and the reverse. With `missing`, null is read as NaN.
Json tensor_to_json(const Tensor& tensor, std::size_t row = 0);
Tensor tensor_from_json(const Json& json, std::string_view what, bool missing = false);

}  // namespace mixden::detail
