#include "estimator/fit_warnings.hpp"

#include "estimator/saved_fields.hpp"

namespace mixden::detail {
namespace {

constexpr std::string_view entry_name = ".warnings";
constexpr std::string_view what = "the fit's warnings";

}  // namespace

void attach_warnings(Model& model, const std::vector<std::string>& warnings) {
  attach_json(model, entry_name, warnings);
}

std::vector<std::string> attached_warnings(const Model& model) {
  const std::optional<Json> json = attached_json(model, entry_name, what);
  return json ? as_strings(*json, what) : std::vector<std::string>();
}

}  // namespace mixden::detail
