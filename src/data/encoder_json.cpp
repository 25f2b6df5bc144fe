#include <algorithm>
#include <array>

#include "core/fail.hpp"
#include "core/text.hpp"
#include "data/encoder.hpp"
#include "data/limits.hpp"
#include "state/path.hpp"

// Names and labels are bytes, and JSON takes only UTF-8, so they are spelt as in paths.
namespace mixden::detail {
namespace {

using Kind = ColumnCode::Kind;

constexpr std::array<std::string_view, 3> kind_names{"number", "date", "category"};

Json write_code(const ColumnCode& code) {
  Json json{{"name", spell(code.name)}, {"kind", kind_names[static_cast<std::size_t>(code.kind)]}};
  if (!std::isnan(code.fill)) json["fill"] = code.fill;
  if (code.has_indicator) json["indicator"] = true;
  if (!code.periods.empty()) json["periods"] = code.periods;
  if (code.day_first) json["day_first"] = *code.day_first;
  for (const std::string& label : code.labels) json["labels"].push_back(spell(label));
  if (!code.shares.empty()) json["shares"] = code.shares;
  if (!code.unit.empty()) json["unit"] = spell(code.unit);
  if (code.exceeds_one) json["exceeds_one"] = true;
  if (code.is_order_shown) json["order_shown"] = true;
  if (code.takes_serials) json["serials"] = true;
  if (std::isfinite(code.least)) json["range"] = {code.least, code.most};
  if (code.clock) json["clock"] = {{"instants", code.clock->instants}, {"offsets", code.clock->offsets}};
  return json;
}

Json write_told(const ReadOptions& told) {
  Json json = Json::object();
  if (told.separator != 0) json["separator"] = spell({&told.separator, 1});
  if (told.decimal != 0) json["decimal"] = spell({&told.decimal, 1});
  if (told.header) json["header"] = *told.header;
  if (told.skip) json["skip"] = *told.skip;
  if (!told.encoding.empty()) json["encoding"] = spell(told.encoding);
  return json;
}

ReadOptions read_told(const Json& json) {
  const auto text = [&](const char* key) { return json.contains(key) ? unspell(as_string(json[key], key)) : ""; };
  ReadOptions told{.separator = text("separator")[0], .decimal = text("decimal")[0], .encoding = text("encoding")};
  if (json.contains("header")) told.header = as_bool(json["header"], "header");
  if (json.contains("skip")) told.skip = as_unsigned(json["skip"], "skip");
  if ((told.decimal != 0 && told.decimal != '.' && told.decimal != ',') || told.separator == '"' ||
      told.separator == '\r')
    fail<DataError>("the description of its table's form is damaged");
  return told;
}

bool is_sound(const ColumnCode& code, bool is_target) {
  const auto is_positive = [](double value) { return value > 0 && std::isfinite(value); };
  if (std::isinf(code.fill) || !std::ranges::all_of(code.periods, is_positive) ||
      !std::ranges::all_of(code.shares, is_positive) || code.periods.size() > (code.kind == Kind::date ? 3 : 0)) {
    return false;
  }
  if (code.clock &&
      (code.clock->instants.size() != code.clock->offsets.size() || !std::ranges::is_sorted(code.clock->instants))) {
    return false;
  }
  if (code.kind != Kind::category) return code.labels.empty() && !(is_target && code.kind == Kind::date);
  if (code.labels.size() > (is_target ? max_classes : max_categories)) return false;
  if (!is_target && !code.is_one_hot) return code.shares.empty();
  return !code.labels.empty() &&
         (is_target || code.shares.size() == code.labels.size() || code.shares.size() == code.labels.size() + 1);
}

ColumnCode read_code(const Json& json, bool is_target, int revision) {
  ColumnCode code{unspell(as_string(member(json, "name", "a column"), "a column's name"))};
  const std::string what = fmt::format("the column \"{}\"", printable(code.name));
  const auto* kind = std::ranges::find(kind_names, as_string(member(json, "kind", what), what));
  if (kind == kind_names.end()) fail<DataError>("{} is of an unknown kind", what);
  code.kind = static_cast<Kind>(kind - kind_names.begin());
  if (json.contains("fill")) code.fill = as_number(json["fill"], what);
  if (json.contains("indicator")) code.has_indicator = as_bool(json["indicator"], what);
  if (json.contains("periods")) code.periods = as_numbers(json["periods"], what);
  if (json.contains("day_first")) code.day_first = as_bool(json["day_first"], what);
  if (json.contains("labels")) code.labels = as_strings(json["labels"], what);
  for (std::string& label : code.labels) label = unspell(label);
  if (json.contains("shares")) code.shares = as_numbers(json["shares"], what);
  code.merges_spellings = code.is_one_hot = revision == 0;
  if (json.contains("unit")) code.unit = unspell(as_string(json["unit"], what));
  if (json.contains("exceeds_one")) code.exceeds_one = as_bool(json["exceeds_one"], what);
  if (json.contains("order_shown")) code.is_order_shown = as_bool(json["order_shown"], what);
  if (json.contains("serials")) code.takes_serials = as_bool(json["serials"], what);
  if (json.contains("range")) {
    const std::vector<double> range = as_numbers(json["range"], what);
    if (range.size() != 2) fail<DataError>("the range of {} is damaged", what);
    code.least = range[0];
    code.most = range[1];
  }
  if (json.contains("clock")) {
    const auto list = [&](const std::string& key) { return as_numbers(member(json["clock"], key, what), what); };
    code.clock = {list("instants"), list("offsets")};
  }
  if (!is_sound(code, is_target)) fail<DataError>("the description of {} is damaged", what);
  return code;
}

}  // namespace

Json Encoder::to_json() const {
  Json json{{"features", Json::array()}, {"targets", Json::array()}, {"left_out", Json::array()}};
  for (const ColumnCode& code : features) json["features"].push_back(write_code(code));
  for (const ColumnCode& code : targets) json["targets"].push_back(write_code(code));
  for (const auto& [name, reason] : left_out) json["left_out"].push_back({{"name", spell(name)}, {"reason", reason}});
  if (Json form = write_told(told); !form.empty()) json["told"] = std::move(form);
  if (revision != 0) json["revision"] = revision;
  if (is_reordered) json["reordered"] = true;
  if (is_sealed) json["sealed"] = true;
  return json;
}

Encoder Encoder::from_json(const Json& json) {
  const auto list = [&](const std::string& key) -> const Json& {
    return as_array(member(json, key, "the columns"), key);
  };
  Encoder encoder;
  encoder.revision = json.contains("revision") ? as_int(json["revision"], "the columns' revision") : 0;
  if (json.contains("reordered")) encoder.is_reordered = as_bool(json["reordered"], "reordered");
  if (json.contains("sealed")) encoder.is_sealed = as_bool(json["sealed"], "sealed");
  if (json.contains("told")) encoder.told = read_told(json["told"]);
  for (const Json& each : list("features")) encoder.features.push_back(read_code(each, false, encoder.revision));
  for (const Json& each : list("targets")) encoder.targets.push_back(read_code(each, true, encoder.revision));
  for (const Json& each : list("left_out")) {
    const auto text = [&](const std::string& key) { return as_string(member(each, key, "a column"), key); };
    encoder.left_out.push_back({unspell(text("name")), text("reason")});
  }
  if (encoder.features.size() > max_columns) fail<DataError>("it has more than the limit of {} features", max_columns);
  return encoder;
}

}  // namespace mixden::detail
