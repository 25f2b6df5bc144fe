#include "checkpoint/structure.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "core/digest.hpp"
#include "core/fail.hpp"
#include "core/release.hpp"
#include "core/text.hpp"
#include "graph/node.hpp"

namespace mixden::detail {
namespace {

using Type = Array::Type;

constexpr std::array<std::string_view, 4> type_names{"float32", "float64", "int64", "text"};
constexpr std::size_t max_rank = 32;

const Json& object_at(const Json& structure, const std::string& key) {
  const Json& object = member(structure, key, "the structure");
  if (!object.is_object()) fail<DataError>("\"{}\" in the structure is not an object", key);
  if (object.size() > max_paths) fail<DataError>("it has {} {}; the limit is {}", object.size(), key, max_paths);
  for (const auto& item : object.items()) {
    if (!is_valid_path(item.key())) fail<DataError>("\"{}\" is not a valid path", printable(item.key()));
  }
  return object;
}

Json describe_entry(const Entry& entry) {
  const Array array = array_of(entry);
  Json json{{"type", name_of(array.type)},
            {"shape", array.shape},
            {"digest", to_hex(digest(array.data, array.bytes))},
            {"role", entry.is_setting ? "setting" : "value"}};
  if (const Parameter* parameter = entry.parameter()) {
    const Variable& variable = parameter->variable();
    json["role"] = variable.is_buffer ? "buffer" : "parameter";
    if (variable.frozen) json["frozen"] = true;
    if (variable.is_fresh) json["fresh"] = true;
    if (variable.penalty.l1 != 0) json["l1"] = variable.penalty.l1;
    if (variable.penalty.l2 != 0) json["l2"] = variable.penalty.l2;
  }
  return json;
}

/// Takes the array's size from the budget, before anything is allocated.
Array declared_array(const Json& json, std::size_t& budget) {
  const auto* type = std::ranges::find(type_names, as_string(member(json, "type", "it"), "its type"));
  if (type == type_names.end()) fail<DataError>("its type {} is not known", printable(dump_json(json["type"])));
  Array array{static_cast<Type>(type - type_names.begin()), {}};
  double bytes = array.type == Type::text ? 1 : array.type == Type::float32 ? 4 : 8;
  for (const Json& extent : as_array(member(json, "shape", "it"), "its shape")) {
    if (array.shape.size() == max_rank) fail<DataError>("it has more than {} axes", max_rank);
    bytes *= static_cast<double>(array.shape.emplace_back(as_unsigned(extent, "an extent")));
  }
  if (!(bytes <= static_cast<double>(budget))) fail<DataError>("it declares {} bytes, more than the file holds", bytes);
  array.bytes = static_cast<std::size_t>(bytes);
  budget -= array.bytes;
  return array;
}

Parameter allocate_parameter(const Json& json, const Array& array, bool is_buffer) {
  if (array.type != Type::float32 && array.type != Type::float64)
    fail<DataError>("a parameter must be float32 or float64");
  const auto penalty = [&](const char* key) {
    const double value = json.contains(key) ? as_number(json[key], key) : 0;
    if (!(value >= 0 && std::isfinite(value))) fail<DataError>("its penalty {} is {}", key, value);
    return value;
  };
  const Shape shape = as_ints(json["shape"], "its shape");
  return Parameter(std::make_shared<Variable>(Variable{
      .shape = shape,
      .values = Buffer(array.type == Type::float32 ? float32 : float64, size_of(shape), Buffer::Uninitialized{}),
      .penalty = {penalty("l1"), penalty("l2")},
      .frozen = json.contains("frozen") && as_bool(json["frozen"], "frozen"),
      .is_buffer = is_buffer,
      .is_fresh = json.contains("fresh") && as_bool(json["fresh"], "fresh")}));
}

Datum allocate_datum(const Array& array) {
  const std::size_t rank = array.shape.size();
  if (array.type == Type::int64 && rank == 0) return std::int64_t{};
  if (array.type == Type::float64 && rank == 0) return 0.0;
  if (array.type == Type::float64 && rank == 1) return std::vector<double>(array.shape[0]);
  if (array.type == Type::text && rank == 1) return std::string(array.shape[0], '\0');
  fail<DataError>("no value has that type and shape");
}

Entry read_entry(const std::string& path, const Json& json, const Array& declared, const ArrayReader& read_array) {
  const std::string& role = as_string(member(json, "role", "it"), "its role");
  Entry entry{.content = {}, .is_setting = role == "setting"};
  if (role == "parameter" || role == "buffer") {
    entry.content = allocate_parameter(json, declared, role == "buffer");
  } else if (role == "value" || role == "setting") {
    entry.content = allocate_datum(declared);
  } else {
    fail<DataError>("its role \"{}\" is not known", printable(role));
  }
  const Array array = array_of(entry);
  read_array(path, array, as_string(member(json, "digest", "it"), "its digest"), const_cast<void*>(array.data));
  return entry;
}

/// Throws if a path has two meanings, or lies below an entry or an alias.
void check_paths(const Archive& archive) {
  const auto check_leaf = [&](const std::string& path) {
    if (archive.modules.contains(path) || (archive.entries.contains(path) && archive.aliases.contains(path)) ||
        !below(archive.entries, path).empty() || !below(archive.aliases, path).empty() ||
        !below(archive.modules, path).empty()) {
      fail<DataError>("the path \"{}\" is used twice", path);
    }
  };
  for (const auto& [path, entry] : archive.entries) check_leaf(path);
  for (const auto& [path, target] : archive.aliases) {
    check_leaf(path);
    if (!archive.entries.contains(target) && !archive.modules.contains(target))
      fail<DataError>("the alias \"{}\" leads nowhere", path);
  }
}

}  // namespace

std::string_view name_of(Type type) { return type_names[static_cast<int>(type)]; }

Array array_of(const Entry& entry) {
  if (const Parameter* parameter = entry.parameter()) {
    const Buffer& values = parameter->variable().values;
    return {values.dtype() == float32 ? Type::float32 : Type::float64,
            {parameter->shape().begin(), parameter->shape().end()},
            values.data(),
            values.bytes()};
  }
  const Datum* datum = entry.datum();
  if (const auto* whole = std::get_if<std::int64_t>(datum)) return {Type::int64, {}, whole, sizeof *whole};
  if (const auto* number = std::get_if<double>(datum)) return {Type::float64, {}, number, sizeof *number};
  if (const auto* text = std::get_if<std::string>(datum))
    return {Type::text, {text->size()}, text->data(), text->size()};
  const auto& list = std::get<std::vector<double>>(*datum);
  return {Type::float64, {list.size()}, list.data(), list.size() * sizeof(double)};
}

std::string write_structure(const Archive& archive) {
  Json json{{"writer", release_name()},
            {"weights_only", archive.weights_only},
            {"entries", Json::object()},
            {"aliases", archive.aliases},
            {"modules", archive.modules}};
  for (const auto& [path, entry] : archive.entries) json["entries"][path] = describe_entry(entry);
  // What could not be read back must not replace a file.
  for (const char* key : {"entries", "aliases", "modules"}) object_at(json, key);
  std::string text = dump_json(json);
  if (text.size() > max_structure_bytes)
    fail<DataError>("its structure takes {} bytes; the limit is {}", text.size(), max_structure_bytes);
  return text;
}

Archive read_structure(std::string_view text, std::size_t most_bytes, const ArrayReader& read_array) {
  Json structure = parse_json(text, "the structure");
  Archive archive;
  archive.writer = as_string(member(structure, "writer", "the structure"), "writer");
  archive.weights_only = as_bool(member(structure, "weights_only", "the structure"), "weights_only");
  for (const auto& item : object_at(structure, "entries").items()) {
    try {
      archive.entries.emplace(
          item.key(), read_entry(item.key(), item.value(), declared_array(item.value(), most_bytes), read_array));
    } catch (const Error& error) {
      fail<DataError>("\"{}\" is damaged: {}{}", item.key(), error.what(), note_on_writer(archive.writer));
    }
  }
  for (const auto& item : object_at(structure, "aliases").items())
    archive.aliases.emplace(item.key(), as_string(item.value(), "an alias"));
  object_at(structure, "modules");
  for (const auto& item : structure["modules"].items()) archive.modules.emplace(item.key(), std::move(item.value()));
  check_paths(archive);
  return archive;
}

}  // namespace mixden::detail
