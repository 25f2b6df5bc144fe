#include "state/store.hpp"

#include <array>

#include "graph/interpreter.hpp"
#include "state/walk.hpp"

namespace mixden::detail {

std::string describe(const Entry& entry) {
  if (const Parameter* parameter = entry.parameter())
    return to_string(parameter->dtype()) + to_string(parameter->shape());
  return std::array{"an integer", "a number", "text", "a list of numbers"}[entry.datum()->index()];
}

Parameter copy_as_buffer(const Parameter& parameter) {
  return Parameter(std::make_shared<Variable>(
      Variable{.shape = parameter.shape(), .values = values_of(parameter.variable()).copy(), .is_buffer = true}));
}

void track_entries(Tracker& tracker, Entries& entries) {
  for (auto& [path, entry] : entries) {
    const std::string full = join_path(tracker.prefix(), path);
    if (const Parameter* parameter = entry.parameter()) {
      tracker.walker().add_parameter(full, *parameter);
    } else {
      const auto assign = [content = &entry.content](const Datum& value) { *content = value; };
      tracker.walker().add_field(full, {*entry.datum(), assign}, entry.is_setting);
    }
  }
}

Store::Store(const Store& other) : Module(other) { *this = other; }

Store& Store::operator=(const Store& other) {
  if (this == &other) return *this;
  Entries entries = other.entries_;
  for (auto& [path, entry] : entries) {
    if (entry.parameter()) entry.content = copy_as_buffer(*entry.parameter());
  }
  replace(std::move(entries));
  return *this;
}

void Store::track(Tracker& tracker) { track_entries(tracker, entries_); }

void Store::put(const std::string& path, Entry entry) {
  entries_.insert_or_assign(path, std::move(entry));
  ++version_;
}

void Store::replace(Entries entries) {
  entries_ = std::move(entries);
  ++version_;
}

}  // namespace mixden::detail
