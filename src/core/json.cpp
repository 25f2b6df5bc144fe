#include "core/json.hpp"

#include <cmath>
#include <limits>

#include "core/fail.hpp"
#include "core/text.hpp"

namespace mixden::detail {
namespace {

[[noreturn]] void mismatch(const Json& json, std::string_view what, std::string_view expected) {
  const std::string found =
      json.is_structured() ? fmt::format("an {}", json.type_name()) : std::string(leading_bytes(dump_json(json), 60));
  fail<DataError>("{} is {}; it must be {}", what, found, expected);
}

template <class Read>
auto as_list(const Json& json, std::string_view what, Read read) {
  std::vector<std::decay_t<decltype(read(json, what))>> list;
  list.reserve(as_array(json, what).size());
  const std::string element_name = fmt::format("an element of {}", what);
  for (const Json& element : json) list.push_back(read(element, element_name));
  return list;
}

/// Builds a document while it checks depth and keys. The parser's own callback takes quadratic time on long lists.
class CheckedBuilder final : public Json::json_sax_t {
 public:
  CheckedBuilder(Json& root, std::string_view what) : slot_(&root), what_(what) {}

  bool null() override { return put(nullptr); }
  bool boolean(bool value) override { return put(value); }
  bool number_integer(number_integer_t value) override { return put(value); }
  bool number_unsigned(number_unsigned_t value) override { return put(value); }
  bool number_float(number_float_t value, const string_t&) override { return put(value); }
  bool string(string_t& value) override { return put(std::move(value)); }
  bool binary(binary_t&) override { return false; }
  bool start_object(std::size_t) override { return open(Json::object()); }
  bool start_array(std::size_t) override { return open(Json::array()); }
  bool end_object() override { return close(); }
  bool end_array() override { return close(); }

  bool key(string_t& name) override {
    if (open_.back()->contains(name)) fail<DataError>("{} repeats the key \"{}\"", what_, name);
    slot_ = &(*open_.back())[name];
    return true;
  }

  bool parse_error(std::size_t, const std::string&, const Json::exception& error) override {
    const std::string_view message = error.what();
    fail<DataError>("{} is not valid JSON: {}", what_, leading_bytes(message.substr(message.find("] ") + 2), 300));
  }

 private:
  bool put(Json value) {
    if (!open_.empty() && open_.back()->is_array()) slot_ = &open_.back()->emplace_back();
    *slot_ = std::move(value);
    return true;
  }

  bool open(Json container) {
    if (open_.size() >= max_json_depth) fail<DataError>("{} nests more than {} levels deep", what_, max_json_depth);
    put(std::move(container));
    open_.push_back(slot_);
    return true;
  }

  bool close() {
    open_.pop_back();
    return true;
  }

  std::vector<Json*> open_;
  Json* slot_;
  std::string_view what_;
};

}  // namespace

Json parse_json(std::string_view text, std::string_view what) {
  Json root;
  CheckedBuilder builder(root, what);
  Json::sax_parse(text, &builder);
  return root;
}

std::string dump_json(const Json& json, int indent) {
  std::string text = json.dump(indent, ' ', false, Json::error_handler_t::replace);
  // JSON lets the controls from U+0080 to U+009F stand as they are, and a terminal would obey them.
  for (std::size_t at = text.find('\xC2'); at != std::string::npos; at = text.find('\xC2', at + 1)) {
    if (const auto next = static_cast<unsigned char>(text[at + 1]); next < 0xA0)
      text.replace(at, 2, fmt::format("\\u{:04x}", next));
  }
  return text;
}

Json number_to_json(double value) {
  if (std::isfinite(value)) return value;
  return std::isnan(value) ? "nan" : value > 0 ? "inf" : "-inf";
}

const Json& member(const Json& object, const std::string& key, std::string_view what) {
  if (!object.is_object()) mismatch(object, what, "an object");
  const auto found = object.find(key);
  if (found == object.end()) fail<DataError>("{} has no \"{}\"", what, key);
  return *found;
}

const Json& as_array(const Json& json, std::string_view what) {
  if (!json.is_array()) mismatch(json, what, "a list");
  return json;  // NOLINT(bugprone-return-const-ref-from-parameter): it only checks a part of a document
}

double as_number(const Json& json, std::string_view what) {
  if (json.is_number()) return json.get<double>();
  if (json == "inf") return INFINITY;
  if (json == "-inf") return -INFINITY;
  if (json != "nan") mismatch(json, what, "a number");
  return NAN;
}

int as_int(const Json& json, std::string_view what) {
  if (!json.is_number_integer() || std::abs(json.get<double>()) > std::numeric_limits<int>::max()) {
    mismatch(json, what, "a whole number of at most 2147483647");
  }
  return json.get<int>();
}

std::uint64_t as_unsigned(const Json& json, std::string_view what) {
  if (!json.is_number_integer() || json.get<double>() < 0) mismatch(json, what, "a whole number that is not negative");
  return json.get<std::uint64_t>();
}

std::size_t as_position(const Json& json, std::size_t count, std::string_view what) {
  if (as_unsigned(json, what) >= count) mismatch(json, what, fmt::format("below {}", count));
  return json.get<std::size_t>();
}

bool as_bool(const Json& json, std::string_view what) {
  if (!json.is_boolean()) mismatch(json, what, "true or false");
  return json.get<bool>();
}

const std::string& as_string(const Json& json, std::string_view what) {
  if (!json.is_string()) mismatch(json, what, "a string");
  return json.get_ref<const std::string&>();
}

std::vector<int> as_ints(const Json& json, std::string_view what) { return as_list(json, what, as_int); }
std::vector<double> as_numbers(const Json& json, std::string_view what) { return as_list(json, what, as_number); }
std::vector<std::string> as_strings(const Json& json, std::string_view what) { return as_list(json, what, as_string); }

}  // namespace mixden::detail
