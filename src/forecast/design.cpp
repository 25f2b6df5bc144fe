#include "forecast/design.hpp"

#include <algorithm>
#include <array>

#include "core/fail.hpp"
#include "estimator/saved_fields.hpp"
#include "forecast/window.hpp"

namespace mixden::detail {
namespace {

constexpr std::string_view design_subject = "the forecaster's design";
constexpr std::array<std::string_view, 6> unit_names{"number", "millisecond", "wall_millisecond",
                                                     "day",    "weekday",     "month"};
constexpr std::array<std::string_view, 3> role_names{"constant", "known", "past"};
/// Saved files depend on what Window computes and on the kernels of Dependence, so a change to either needs a new one.
constexpr int revision = 1;

template <class Enum>
Enum named(const auto& names, const Json& json) {
  const auto found = std::ranges::find(names, as_string(json, design_subject));
  if (found == names.end())
    fail<DataError>("{} names \"{}\", which is not known", design_subject, printable(as_string(json, design_subject)));
  return static_cast<Enum>(found - names.begin());
}

void visit_fields(auto& design, const auto& field) {
  for (const ForecasterOptionDescription& option : describe_forecaster_options())
    std::visit([&](auto pointer) { field(std::string(option.name).c_str(), design.options.*pointer); }, option.field);
  field("short_season", design.season);
  field("long_season", design.long_season);
  field("whole", design.is_whole);
  field("non_negative", design.is_non_negative);
  field("typical_size", design.typical_size);
  field("digest", design.digest);
  field("widening", design.widening);
}

bool is_sound(const ForecastDesign& design, const Model& model) {
  const auto is_positive = [](double value) { return value > 0 && std::isfinite(value); };
  return design.grid.step > 0 && design.season >= 1 && design.season <= longest_season && design.long_season >= 0 &&
         design.long_season <= longest_season && is_positive(design.typical_size) && is_positive(design.widening) &&
         std::ranges::all_of(design.cycles, is_positive) &&
         (design.grid.unit == TimeGrid::Unit::number) == (design.time.kind == ColumnCode::Kind::number) &&
         design.encoder.targets.size() == 1 && design.covariates.size() == design.encoder.features.size() &&
         std::ranges::all_of(design.covariates, is_positive, &Covariate::scale) && model.inputs().size() == 1 &&
         model.inputs()[0].size() == Window::width(design);
}

}  // namespace

Json ForecastDesign::to_json() const {
  Json json{{"revision", revision},
            {"unit", unit_names[static_cast<int>(grid.unit)]},
            {"step", grid.step},
            {"cycles", cycles},
            {"times", Encoder{{time}, {}}.to_json()},
            {"columns", encoder.to_json()},
            {"covariates", Json::array()},
            {"dependence", dependence.to_json()}};
  visit_fields(*this, FieldWriter{json});
  for (const auto& [role, centre, scale] : covariates)
    json["covariates"].push_back({{"role", role_names[static_cast<int>(role)]}, {"centre", centre}, {"scale", scale}});
  return json;
}

void ForecastDesign::attach_to(Model& model) const { attach_json(model, forecaster_entry, to_json()); }

std::optional<ForecastDesign> ForecastDesign::of(const Model& model) {
  const std::optional<Json> json = attached_json(model, forecaster_entry, design_subject);
  if (!json) return std::nullopt;
  const auto part = [&](const std::string& key) -> const Json& { return member(*json, key, design_subject); };
  if (as_int(part("revision"), design_subject) != revision)
    fail<DataError>("its forecaster is from a later release of mixden");
  ForecastDesign design;
  visit_fields(design, FieldReader(*json, design_subject));
  validate(design.options);
  design.grid = {named<TimeGrid::Unit>(unit_names, part("unit")),
                 static_cast<std::int64_t>(as_unsigned(part("step"), design_subject))};
  design.cycles = as_numbers(part("cycles"), design_subject);
  const Encoder times = Encoder::from_json(part("times"));
  if (!times.features.empty()) design.time = times.features[0];
  design.encoder = Encoder::from_json(part("columns"));
  for (const Json& each : as_array(part("covariates"), design_subject)) {
    design.covariates.push_back({named<Covariate::Role>(role_names, member(each, "role", design_subject)),
                                 as_number(member(each, "centre", design_subject), design_subject),
                                 as_number(member(each, "scale", design_subject), design_subject)});
  }
  design.dependence = Dependence::from_json(part("dependence"));
  if (!is_sound(design, model)) fail<DataError>("{} does not suit its model", design_subject);
  return design;
}

std::vector<std::string> ForecastDesign::describe_columns() const {
  const std::string seasons = long_season > 0 ? fmt::format("seasons of {} and {} steps", season, long_season)
                              : season > 1    ? fmt::format("a season of {} steps", season)
                                              : "no season";
  std::vector<std::string> lines{
      fmt::format("{}: {}, forecast {} step(s) ahead", printable(options.target),
                  !is_non_negative ? "numbers"
                  : is_whole       ? "counts"
                                   : "amounts",
                  options.horizon),
      fmt::format("{}: steps of {}, with {}", printable(options.time), grid.describe(), seasons)};
  constexpr std::array uses{"constant for a series", "known ahead", "known only for the past"};
  for (std::size_t k = 0; k < covariates.size(); ++k) {
    const ColumnCode& code = encoder.features[k];
    lines.push_back(fmt::format("{}: {}; {}", printable(code.name), uses[static_cast<int>(covariates[k].role)],
                                code.kind == ColumnCode::Kind::date ? "a date" : code.describe(false)));
  }
  return lines;
}

}  // namespace mixden::detail
