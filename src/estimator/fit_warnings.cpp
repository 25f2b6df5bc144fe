#include "estimator/fit_warnings.hpp"

#include "estimator/saved_fields.hpp"

namespace mixden::detail {
namespace {

constexpr std::string_view warnings_entry = ".warnings";
constexpr std::string_view warnings_subject = "the fit's warnings";

}  // namespace

void attach_warnings(Model& model, const std::vector<std::string>& warnings) {
  attach_json(model, warnings_entry, warnings);
}

std::vector<std::string> attached_warnings(const Model& model) {
  const std::optional<Json> json = attached_json(model, warnings_entry, warnings_subject);
  return json ? as_strings(*json, warnings_subject) : std::vector<std::string>();
}

}  // namespace mixden::detail
