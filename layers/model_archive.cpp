#include "layers/model_archive.hpp"

#include <algorithm>
#include <unordered_set>

#include "core/release.hpp"
#include "core/text.hpp"
#include "distributions/registry.hpp"
#include "distributions/saved_form.hpp"
#include "graph/traversal.hpp"

namespace mixden::detail {
namespace {

Signature read_signature(const Json& json, const Archive& archive, const ModelImpl& model) {
  const auto parameter = [&](const std::string& path) {
    const auto found = archive.entries.find(path);
    if (found == archive.entries.end() || !found->second.parameter())
      fail<DataError>("there is no parameter \"{}\"", printable(path));
    return *found->second.parameter();
  };
  const std::vector<Tensor> graph = read_graph(member(json, "graph", "it"), {parameter, kernel_named});
  std::vector<Outputs::Named> outputs;
  for (const Json& output : as_array(member(json, "outputs", "it"), "outputs")) {
    const std::string& name = as_string(member(output, "name", "an output"), "an output's name");
    if (output.contains("distribution")) {
      outputs.emplace_back(name, read_distribution(output["distribution"], graph));
    } else {
      outputs.emplace_back(name, element_at(graph, member(output, "tensor", "an output"), "an output"));
    }
  }
  Signature signature{tensors_at(graph, member(json, "inputs", "it"), "an input"), Outputs(std::move(outputs)), {}};
  check_leaves(signature.inputs, sorted(tensors_of(signature.outputs)));
  for (const Json& layer : as_array(member(json, "layers", "it"), "layers")) {
    const std::string& path = as_string(member(layer, "path", "a layer"), "a layer's path");
    if (!model.children.contains(path)) fail<DataError>("it has no layer \"{}\"", printable(path));
    signature.layers.emplace_back(path, as_string(member(layer, "output", "a layer"), "a layer's output"));
  }
  return signature;
}

std::string text_of(const Json& json, const std::string& key, const std::string& otherwise) {
  return json.contains(key) ? as_string(json[key], key) : otherwise;
}

class Unpacking {
 public:
  explicit Unpacking(const Archive& archive) : archive_(archive) {
    for (const auto& [path, json] : archive.modules) {
      if (is_store(path)) continue;
      models_->emplace(path, std::make_unique<ModelImpl>(text_of(json, "kind", "module"), text_of(json, "name", "")));
    }
    for (const auto& [path, json] : archive.modules) attach(path, path);
    for (const auto& [path, entry] : archive.entries) attach(path, path);
    for (const auto& [path, target] : archive.aliases) attach(path, target);
    for (const auto& [path, model] : *models_) {
      const Json& json = archive.modules.at(path);
      try {
        if (json.contains("graph")) model->signature = read_signature(json, archive, *model);
      } catch (const Error& error) {
        fail<DataError>("the model \"{}\": {}", path, error.what());
      }
    }
  }

  Model model_at(const std::string& path) const {
    const auto found = models_->find(resolve(path, archive_.aliases));
    if (found != models_->end()) return Model(std::shared_ptr<ModelImpl>(models_, found->second.get()));
    std::vector<std::string> roots;
    for (const auto& item : *models_) {
      if (parent_path(item.first).empty()) roots.push_back(item.first);
    }
    fail<DataError>("it holds no \"{}\"; its roots are {}", path, list_names(roots));
  }

 private:
  bool is_store(const std::string& path) const {
    const Json& json = archive_.modules.at(path);
    return json.contains("store") && as_bool(json["store"], "store");
  }

  /// Gives what lies at `target` to the nearest module above `path`.
  void attach(const std::string& path, const std::string& target) {
    std::string above(parent_path(path));
    while (!above.empty() && !archive_.modules.contains(above)) above = parent_path(above);
    const auto owner = models_->find(above);
    if (owner == models_->end()) return;
    ModelImpl& model = *owner->second;
    const std::string name = relative_path(path, above);
    if (const auto entry = archive_.entries.find(target); entry != archive_.entries.end()) {
      model.entries.emplace(name, entry->second);
    } else if (const auto child = models_->find(target); child != models_->end()) {
      model.children.emplace(name, Layer(std::shared_ptr<LayerBase>(std::shared_ptr<void>(), child->second.get())));
    } else if (path == target) {
      Store& store = name == training_name      ? model.training
                     : name == calibration_name ? model.calibration
                                                : model.stores[name];
      store.replace(archive_.entries_below(path));
    }
  }

  const Archive& archive_;
  std::shared_ptr<PathMap<std::unique_ptr<ModelImpl>>> models_ =
      std::make_shared<PathMap<std::unique_ptr<ModelImpl>>>();
};

/// An unknown name may be one that a later release added, so errors name the release that wrote the file.
Unpacking unpack(const Archive& archive) {
  try {
    return Unpacking(archive);
  } catch (const DataError& error) {
    fail<DataError>("{}{}", error.what(), note_on_writer(archive.writer));
  }
}

}  // namespace

Json describe_model(const ModelImpl& model, const PathOf& path_of) {
  Json json{{"kind", model.kind()}};
  if (!model.name().empty()) json["name"] = model.name();
  if (!model.signature) return json;
  GraphWriter graph(path_of);
  json["inputs"] = graph.add(model.signature->inputs);
  for (const auto& [name, value] : model.signature->outputs.items()) {
    Json output{{"name", name}};
    if (value.is_distribution()) {
      output["distribution"] = write_distribution(value.distribution(), graph);
    } else {
      output["tensor"] = graph.add({value.tensor()})[0];
    }
    json["outputs"].push_back(std::move(output));
  }
  json["graph"] = graph.nodes();
  json["layers"] = Json::array();
  for (const auto& [path, output] : model.signature->layers)
    json["layers"].push_back({{"path", path}, {"output", output}});
  return json;
}

Model unpack_model(const Archive& archive, const std::string& path) {
  if (archive.weights_only) fail<DataError>("it holds weights only; build the model and restore() into it");
  return unpack(archive).model_at(path);
}

}  // namespace mixden::detail
