#include "estimator/estimator_file.hpp"

#include <algorithm>

#include "checkpoint/archive_file.hpp"
#include "estimator/options.hpp"
#include "estimator/saved_fields.hpp"
#include "layers/model_archive.hpp"
#include "mixden/callbacks.hpp"
#include "mixden/checkpoint.hpp"
#include "state/fill.hpp"

namespace mixden {

using namespace detail;

namespace {

struct CallbackList final : Module {
  explicit CallbackList(std::vector<AnyCallback> list) : callbacks(std::move(list)) {}

  void track(Tracker& tracker) override {
    for (std::size_t k = 0; k < callbacks.size(); ++k) tracker(k, callbacks[k]);
  }

  std::vector<AnyCallback> callbacks;
};

/// Stands in for a callback that the file alone cannot rebuild, so that saving again loses nothing.
struct CarriedCallback final : Callback {
  CarriedCallback(std::string label, Entries state) : kind(std::move(label)), entries(std::move(state)) {}

  void track(Tracker& tracker) override {
    if (!kind.empty()) tracker.label(kind);
    track_entries(tracker, entries);
  }

  std::string kind;
  Entries entries;
};

/// The callbacks that a file can rebuild. Those that write files are not among them, since only the caller may say
/// where files go.
std::optional<AnyCallback> built_in(const std::string& kind) {
  if (kind == "early_stopping") return EarlyStopping();
  if (kind == "reduce_on_plateau") return ReduceOnPlateau();
  return std::nullopt;
}

std::vector<AnyCallback> read_callbacks(const Archive& archive) {
  std::vector<AnyCallback> callbacks;
  for (;;) {
    const auto found = archive.modules.find(resolve(fmt::format("callbacks/{}", callbacks.size()), archive.aliases));
    if (found == archive.modules.end()) return callbacks;
    const auto& [path, json] = *found;
    const std::string kind = json.contains("kind") ? as_string(json["kind"], "a callback's kind") : "";
    if (const std::optional<AnyCallback> callback = built_in(kind)) {
      fill(**callback, archive.entries_below(path), Settings::filled, fmt::format("\"{}\" is damaged", path));
      callbacks.push_back(*callback);
    } else {
      callbacks.emplace_back(CarriedCallback(kind, archive.entries_below(path)));
    }
  }
}

}  // namespace

std::vector<std::string> detail::idle_callback_warnings(const std::vector<AnyCallback>& own,
                                                        const std::vector<AnyCallback>& of_the_run) {
  const auto is_given = [&]<class Kind>(std::type_identity<Kind>) {
    return std::ranges::any_of(of_the_run, [](const AnyCallback& each) { return dynamic_cast<Kind*>(&*each); });
  };
  std::vector<std::string> lines;
  for (const AnyCallback& callback : own) {
    const auto* carried = dynamic_cast<const CarriedCallback*>(&*callback);
    if (!carried) continue;
    if ((carried->kind == "checkpoint" && !is_given(std::type_identity<Checkpoint>())) ||
        (carried->kind == "csv_logger" && !is_given(std::type_identity<CsvLogger>())) ||
        (carried->kind == "tensorboard" && !is_given(std::type_identity<TensorBoard>()))) {
      lines.push_back(fmt::format(
          "the saved {} wrote nothing, since a model's file holds no paths; name its place again", carried->kind));
    }
  }
  return lines;
}

bool is_estimator(const Model& model) { return attached_options(model).has_value(); }

void Estimator::save(const std::filesystem::path& path) const {
  const CallbackList list(callbacks_);
  mixden::save(path, {{"model", model()}, {"callbacks", list}});
}

Estimator Estimator::load(const std::filesystem::path& path) {
  const Archive archive = read_migrated(path);
  try {
    const Model model = unpack_model(archive, "model");
    const std::optional<EstimatorOptions> options = attached_options(model);
    if (attached_json(model, forecaster_entry, "the design"))
      fail<DataError>("its model is a forecaster; use mixden forecast, or Forecaster::load");
    if (!options)
      fail<DataError>("its model was not fitted to a table, so it has no column names; open it with mixden::load");
    Estimator estimator(*options, read_callbacks(archive));
    estimator.adopt(model);
    return estimator;
  } catch (const Error& error) {
    fail<FileError>("cannot load {}: {}", path.string(), error.what());
  }
}

void Estimator::restore(const std::filesystem::path& path) {
  Estimator loaded = load(path);
  CallbackList list(callbacks_);
  mixden::restore(path, {{"callbacks", list}});
  loaded.callbacks_ = callbacks_;
  *this = std::move(loaded);
}

}  // namespace mixden
