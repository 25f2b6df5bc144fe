#include "keras/weight_index.hpp"

#include <algorithm>
#include <cctype>

namespace mixden::detail::keras {
namespace {

/// "PReLU" is "p_re_lu".
std::string snake_case(const std::string& name) {
  const auto is_lower = [&](std::size_t k) { return std::islower(static_cast<unsigned char>(name[k])) != 0; };
  std::string result;
  for (std::size_t k = 0; k < name.size(); ++k) {
    const auto letter = static_cast<unsigned char>(name[k]);
    if (k > 0 && std::isupper(letter) && (is_lower(k - 1) || is_lower(k + 1))) result += '_';
    result += static_cast<char>(std::tolower(letter));
  }
  return result;
}

Entry wrapped_by(const Entry& wrapper) { return Entry(member(wrapper.config(), "layer", wrapper.label())); }

Json shared_id(const Entry& layer) { return layer.json().value("shared_object_id", Json()); }

WeightSets under(const File& file, const std::vector<std::string>& prefix) {
  WeightSets found;
  for (const Weights& weights : file.weights) {
    if (std::ranges::mismatch(prefix, weights.path).in1 == prefix.end()) found.push_back(&weights);
  }
  return found;
}

/// A nested model's weights lie in one group, under the names of their layers and of some of those around them.
WeightSets named(const WeightSets& group, const Entry& layer, const Entry& parent) {
  std::map<std::vector<std::string>, WeightSets> by_scope;
  for (const Weights* weights : group) {
    const auto found = std::find(weights->path.begin() + 1, weights->path.end(), layer.name());
    if (found != weights->path.end()) by_scope[{weights->path.begin(), found}].push_back(weights);
  }
  if (by_scope.empty()) return {};
  if (by_scope.size() > 1)
    std::erase_if(by_scope, [&](const auto& each) { return each.first.back() != parent.name(); });
  if (by_scope.size() != 1)
    fail<DataError>("{} has a namesake, and the file does not tell their weights apart", layer.label());
  return by_scope.begin()->second;
}

/// Keras 2 writes one entry for a layer that two Functional models share, with the connections of only one of them.
void check_connections_survive(const Entry& model, std::set<Json>& shared) {
  for (const Entry& layer : model.layers()) {
    const bool has_connections = !model.is("Sequential") && !layer.is("InputLayer");
    if (has_connections && !shared_id(layer).is_null() && !shared.insert(shared_id(layer)).second) {
      fail<DataError>(
          "{} is shared by two Functional models, and Keras 2 loses its connections in an .h5 file; save "
          "the model as .keras",
          layer.label());
    }
    if (layer.is_model()) check_connections_survive(layer, shared);
    if (layer.is("TimeDistributed") && wrapped_by(layer).is_model())
      check_connections_survive(wrapped_by(layer), shared);
  }
}

}  // namespace

WeightIndex::WeightIndex(const File& file, const Entry& model) : file_(file) {
  if (file.by_class) {
    list_by_class(model, {});
    return;
  }
  if (std::set<Json> shared; !file.version.is_keras3()) check_connections_survive(model, shared);
  for (const Entry& layer : model.layers()) place_by_name(layer, under(file, {layer.name()}), nullptr);
}

void WeightIndex::list_by_class(const Entry& model, const Path& prefix) {
  std::map<std::string, int> counts;
  for (const Entry& layer : model.layers()) {
    const std::string kind = snake_case(layer.class_name());
    // Keras 3 counts a layer that it has already saved, and Keras 2 does not. Nothing lies under the count -1.
    const bool is_skipped =
        !file_.version.is_keras3() && !shared_id(layer).is_null() && !earlier_mentions(layer).empty();
    const int count = is_skipped ? -1 : counts[kind]++;
    Path path = prefix;
    path.push_back(count == 0 ? kind : fmt::format("{}_{}", kind, count));
    place_by_class(layer, path);
  }
}

void WeightIndex::place_by_class(const Entry& layer, const Path& path) {
  if (layer.is_model()) {
    list_by_class(layer, path);
  } else if (layer.is("TimeDistributed")) {
    place_by_class(wrapped_by(layer), path);
  } else {
    WeightSets own = under(file_, path);
    // A shared layer's weights are saved only where it comes first.
    for (const Entry& mention : own.empty() ? earlier_mentions(layer) : std::vector<Entry>()) {
      const WeightSets& theirs = places_[&mention.json()];
      if (!own.empty() && own != theirs)
        fail<DataError>("{} is shared, but the file does not tell with which of its namesakes", layer.label());
      own = theirs;
    }
    places_[&layer.json()] = own;
  }
  seen_.emplace(layer.name(), layer);
}

/// Keras marks the mentions of a shared layer with one number, but can omit it from the first.
std::vector<Entry> WeightIndex::earlier_mentions(const Entry& layer) const {
  std::vector<Entry> unmarked;
  for (auto [each, end] = seen_.equal_range(layer.name()); each != end; ++each) {
    const Entry& other = each->second;
    if (other.class_name() != layer.class_name()) continue;
    if (!shared_id(layer).is_null() && shared_id(other) == shared_id(layer)) return {other};
    if (shared_id(other).is_null() && (layer.is_model() || same_settings(other.config(), layer.config())))
      unmarked.push_back(other);
  }
  return unmarked;
}

void WeightIndex::place_by_name(const Entry& layer, const WeightSets& group, const Entry* parent) {
  const Entry inner = layer.is("TimeDistributed") ? wrapped_by(layer) : layer;
  if (inner.is_model()) {
    for (const Entry& each : inner.layers()) place_by_name(each, group, &inner);
    return;
  }
  WeightSets own = parent ? named(group, layer, *parent) : group;
  if (own.empty() && parent) own = named(group, inner, *parent);
  // Statistics that `adapt` made lie under no name, so a group can hold only one such set.
  if (own.empty() && inner.is("Normalization") && inner.config().contains("mean") && inner.config()["mean"].is_null())
    std::ranges::copy_if(group, std::back_inserter(own), [](const Weights* each) { return each->path.size() == 1; });
  places_[&inner.json()] = own;
}

const WeightSets& WeightIndex::take(const Entry& layer) {
  const WeightSets& own = places_[&layer.json()];
  taken_.insert(own.begin(), own.end());
  return own;
}

void WeightIndex::check_rest() const {
  for (const Weights& weights : file_.weights) {
    if (!taken_.contains(&weights)) fail<DataError>("the weights {} belong to no layer", describe(weights));
  }
}

std::string WeightIndex::owner(const Weights& weights) const {
  for (const auto& [layer, own] : places_) {
    if (std::ranges::count(own, &weights) > 0) return Entry(*layer).name();
  }
  return {};
}

}  // namespace mixden::detail::keras
