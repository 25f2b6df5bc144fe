#include <algorithm>
#include <map>
#include <unordered_set>

#include "graph/traversal.hpp"
#include "keras/weight_index.hpp"
#include "layers/model.hpp"
#include "mixden/keras.hpp"

namespace mixden {
namespace detail::keras {
namespace {

/// One of the model's layers that has weights.
struct Target {
  std::string path;
  std::string name;
  /// In Keras's order.
  std::vector<Parameter> parameters{};
  std::vector<Shape> shapes{};
  const Weights* source = nullptr;
};

class Matching {
 public:
  Matching(const Model& model, const std::vector<Weights>& weights) : graph_(sorted(all_tensors_of(model.outputs()))) {
    for (const Weights& each : weights) free_.push_back(&each);
    list_layers(model.body(), "");
    for (const auto& [path, parameter] : model.parameters()) {
      if (!parameter.variable().is_buffer && !seen_.contains(&parameter.variable()))
        problems_.push_back(fmt::format("the parameter \"{}\" belongs to no layer that Keras has", path));
    }
  }

  void run() {
    std::map<std::vector<Shape>, std::vector<Target*>> by_shape;
    for (Target& target : targets_) {
      if (!match_name(target)) by_shape[target.shapes].push_back(&target);
    }
    for (const auto& [shapes, targets] : by_shape) match_order(shapes, targets);
    for (const Weights* extra : free_)
      problems_.push_back(fmt::format("the file's {} has no place in the model", describe(*extra)));
    if (!problems_.empty()) {
      std::string list;
      for (const std::string& problem : problems_) list += fmt::format("\n  {}", problem);
      fail<DataError>("it does not fit the model:{}", list);
    }
    for (Target& target : targets_) {
      for (std::size_t k = 0; k < target.parameters.size(); ++k)
        target.parameters[k].assign(target.source->arrays[k].values);
    }
  }

 private:
  void list_layers(const ModelImpl& model, const std::string& prefix) {
    for (const auto& [path, output] : model.function().layers) {
      const Layer& layer = model.children.at(path);
      if (!seen_.insert(layer.identity()).second) continue;
      if (const auto* inner = dynamic_cast<const ModelImpl*>(layer.impl().get()); inner && inner->signature) {
        list_layers(*inner, fmt::format("{}{}/", prefix, path));
        continue;
      }
      Target target{prefix + path, layer.name()};
      const std::vector<NamedParameter> own = layer.parameters();
      for (const char* name : {"embeddings", "kernel", "recurrent_kernel", "bias", "gamma", "beta"}) {
        const auto found = std::ranges::find(own, name, &NamedParameter::path);
        if (found == own.end()) continue;
        seen_.insert(&found->parameter.variable());
        target.parameters.push_back(found->parameter);
        target.shapes.push_back(found->parameter.shape());
      }
      if (!target.parameters.empty()) targets_.push_back(std::move(target));
    }
  }

  void take(Target& target, const Weights* weights) {
    target.source = weights;
    std::erase(free_, weights);
  }

  /// A name that mixden made up says nothing about Keras's.
  bool match_name(Target& target) {
    const auto has_name = [&](const Weights* weights) { return std::ranges::count(weights->names, target.name) > 0; };
    if (target.name.empty() || std::ranges::count_if(free_, has_name) != 1) return false;
    take(target, *std::ranges::find_if(free_, has_name));
    if (shapes_of(*target.source) != target.shapes) {
      problems_.push_back(fmt::format("the model has {}, but the file has {}", describe(target.path, target.shapes),
                                      describe(target.name, shapes_of(*target.source))));
    }
    return true;
  }

  void match_order(const std::vector<Shape>& shapes, const std::vector<Target*>& targets) {
    std::vector<const Weights*> sources;
    std::ranges::copy_if(free_, std::back_inserter(sources),
                         [&](const Weights* each) { return shapes_of(*each) == shapes; });
    for (std::size_t k = 0; k < targets.size(); ++k) {
      if (k >= sources.size()) {
        problems_.push_back(fmt::format("the model's {} is not in the file", describe(targets[k]->path, shapes)));
        continue;
      }
      take(*targets[k], sources[k]);
      if (k == 0 || (sources[k]->series == sources[k - 1]->series && follows(*targets[k], *targets[k - 1]))) continue;
      problems_.push_back(
          fmt::format("\"{}\" and \"{}\" could take the file's {} and {} in either order; name them as in Keras",
                      targets[k - 1]->path, targets[k]->path, describe(*sources[k - 1]), describe(*sources[k])));
    }
  }

  /// Whether one layer's input comes from the other, so that any list of the layers has them in this order.
  bool follows(const Target& later, const Target& earlier) const {
    const auto is = [](const Target& target) {
      return [variable = &target.parameters[0].variable()](const Tensor& tensor) {
        return tensor.node().variable.get() == variable;
      };
    };
    // A convolution reshapes its kernel before that meets the rows.
    const auto is_weight = [&](const Tensor& input) {
      return !input.is_per_row() && std::ranges::any_of(sorted({input}), is(later));
    };
    const auto user = std::ranges::find_if(graph_, [&](const Tensor& tensor) {
      return tensor.is_per_row() && std::ranges::any_of(tensor.node().inputs, is_weight);
    });
    return user != graph_.end() && std::ranges::any_of(sorted({*user}), is(earlier));
  }

  std::vector<Tensor> graph_;
  std::vector<Target> targets_;
  std::vector<const Weights*> free_;
  std::unordered_set<const void*> seen_;
  std::vector<std::string> problems_;
};

/// Before Keras 3.6, only a whole model's configuration has the names of its layers.
void name_from_config(File& file) {
  if (!file.by_class || !file.config || file.version >= Version{3, 6}) return;
  const Json config = parse_config(*file.config);
  if (!Entry(config).is_model()) return;
  const WeightIndex index(file, Entry(config));
  for (Weights& weights : file.weights) {
    if (const std::string name = index.owner(weights); !name.empty()) weights.names.insert(weights.names.begin(), name);
  }
}

}  // namespace
}  // namespace detail::keras

void restore_keras(const std::filesystem::path& path, Model& model) {
  using namespace detail::keras;
  with_file(path, [&](File file) {
    name_from_config(file);
    Matching(model, file.weights).run();
  });
}

}  // namespace mixden
