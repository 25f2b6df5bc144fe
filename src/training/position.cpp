#include "training/position.hpp"

#include "core/fail.hpp"
#include "core/json.hpp"
#include "core/text.hpp"
#include "state/walk.hpp"

namespace mixden::detail {
namespace {

Json parse_object(const std::string& text) {
  try {
    if (Json json = parse_json(text, "it"); json.is_object()) return json;
    fail<DataError>("it is not an object");
  } catch (const DataError& error) {
    fail<FileError>("the model's training position is damaged: {}", error.what());
  }
}

std::optional<std::string> first_difference(std::string_view what, const Json& saved, const Json& present) {
  Json both = saved;
  both.update(present);
  for (const auto& item : both.items()) {
    const Json then = saved.value(item.key(), Json());
    const Json now = present.value(item.key(), Json());
    if (then == now) continue;
    const auto shown = [](const Json& value) { return value.is_null() ? "unset" : printable(dump_json(value)); };
    return fmt::format("{} ({} {}; now {})", what, printable(item.key()), shown(then), shown(now));
  }
  return std::nullopt;
}

}  // namespace

std::optional<std::string> difference(const RunIdentity& saved, const RunIdentity& present) {
  Json saved_loss = parse_object(saved.loss);
  Json present_loss = parse_object(present.loss);
  // The digest is of traced formulas, which another release may write in other operations.
  if (saved_loss["writer"] != present_loss["writer"]) {
    for (const char* key : {"writer", "digest"}) saved_loss[key] = present_loss[key];
  }
  if (auto found = first_difference("other data", parse_object(saved.data), parse_object(present.data))) return found;
  if (auto found = first_difference("another model or loss", saved_loss, present_loss)) return found;
  return first_difference("other options", parse_object(saved.options), parse_object(present.options));
}

void Position::track(Tracker& tracker) {
  tracker("epoch", epoch);
  tracker("step", step);
  tracker("batch", batch);
  tracker("first_epoch", first_epoch);
  track_optional(tracker, "last_epoch", last_epoch);
  tracker("sums", sums);
  tracker("batch_loss", batch_loss);
  tracker("event", event);
  tracker("told", told);
  tracker("finished", finished);
  tracker("data", identity.data);
  tracker("loss", identity.loss);
  tracker("options", identity.options);
}

}  // namespace mixden::detail
