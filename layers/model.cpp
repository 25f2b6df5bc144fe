#include "layers/model.hpp"

#include <algorithm>
#include <set>
#include <unordered_set>

#include "core/text.hpp"
#include "graph/operations/input.hpp"
#include "graph/traversal.hpp"
#include "layers/mark.hpp"
#include "layers/model_archive.hpp"

namespace mixden {
namespace detail {
namespace {

/// Unnamed things are numbered within their kind, around the names that the user chose.
class Namer {
 public:
  void reserve(const std::string& name) {
    if (!taken_.insert(name).second)
      fail<ArgumentError>("two layers or parameters of the model are named \"{}\"", name);
  }

  std::string next(const std::string& kind) {
    for (int& count = counts_[kind];;) {
      std::string name = count == 0 ? kind : fmt::format("{}_{}", kind, count);
      ++count;
      if (taken_.insert(name).second) return name;
    }
  }

 private:
  std::set<std::string> taken_;
  std::map<std::string, int> counts_;
};

/// What to do with a parameter that belongs to no layer: a model refuses it, and an exposed function names it.
enum class Strays { refused, named };

std::shared_ptr<ModelImpl> build(const std::string& kind, const std::vector<Tensor>& inputs, const Outputs& outputs,
                                 const ModelOptions& options, Strays strays) {
  check_leaves(inputs, sorted(tensors_of(outputs)));
  const std::vector<Tensor> results = all_tensors_of(outputs);
  const std::vector<Tensor> graph = sorted(results);

  auto model = std::make_shared<ModelImpl>(kind, options.name);
  Namer namer;
  for (const auto& [name, parameter] : options.parameters) {
    namer.reserve(name);
    model->entries.emplace(spell(name), Entry{parameter});
  }
  std::vector<const Mark*> calls;
  std::unordered_set<const void*> seen;
  // Layers are numbered in the order of their traced outputs. Untraced outputs can come anywhere in the sorted graph,
  // so they count only for a layer that has no traced one.
  for (const bool traced : {true, false}) {
    for (const Tensor& tensor : graph) {
      const Mark* mark = tensor.node().as<Mark>();
      if (!mark || tensor.is_traced() != traced || !seen.insert(mark->layer.identity()).second) continue;
      if (!mark->layer.name().empty()) namer.reserve(mark->layer.name());
      calls.push_back(mark);
    }
  }
  const auto unmark = [](const Tensor& old, const std::vector<Tensor>& sources) {
    return old.node().as<Mark>() ? sources[0] : Tensor();
  };
  model->signature = {inputs, with_all_tensors_of(outputs, rewrite(results, unmark)), {}};
  for (const Mark* mark : calls) {
    const std::string path = spell(mark->layer.name().empty() ? namer.next(mark->layer.kind()) : mark->layer.name());
    model->children.emplace(path, mark->layer);
    model->signature->layers.emplace_back(path, mark->output);
  }

  Tree tree = walk(Model(model));
  for (const Tensor& tensor : graph) {
    const std::shared_ptr<Variable>& variable = tensor.node().variable;
    if (!variable || !tree.paths.emplace(variable.get(), "").second) continue;
    if (strays == Strays::refused) {
      fail<ArgumentError>(
          "the model uses a parameter of shape {} that belongs to no layer, so it could be neither trained "
          "nor saved; name it in ModelOptions::parameters",
          to_string(tensor.shape()));
    }
    model->entries.emplace(namer.next("parameter"), Entry{Parameter(variable)});
  }
  if (strays == Strays::refused) initialize_pending(tree, options.seed);
  return model;
}

std::shared_ptr<ModelImpl> chain(const std::vector<Sequential::Step>& steps, const ModelOptions& options) {
  if (steps.empty() || steps[0].index() != 0) fail<ArgumentError>("a Sequential must begin with an Input");
  const auto& input = std::get<Tensor>(steps[0]);
  Outputs outputs = input;
  for (std::size_t k = 1; k < steps.size(); ++k) {
    const Layer* layer = std::get_if<Layer>(&steps[k]);
    if (!layer) fail<ArgumentError>("step {} of a Sequential is a tensor; only the first may be", k);
    try {
      std::vector<Tensor> arguments;
      for (const auto& [name, value] : outputs.items()) arguments.push_back(value.tensor());
      outputs = layer->call(arguments);
    } catch (const ShapeError& error) {
      fail<ShapeError>("step {} of the Sequential, {}", k, error.what());
    }
  }
  return build("sequential", std::vector<Tensor>(1, input), outputs, options, Strays::refused);
}

}  // namespace

void check_leaves(const std::vector<Tensor>& inputs, const std::vector<Tensor>& graph) {
  if (inputs.empty()) fail<ArgumentError>("a model needs at least one input");
  std::unordered_set<const Node*> known;
  for (const Tensor& input : inputs) {
    if (!input.node().as<ops::Input>())
      fail<ArgumentError>("input {} of the model was not made by Input()", known.size());
    if (!known.insert(&input.node()).second) fail<ArgumentError>("input {} of the model is given twice", known.size());
  }
  for (const Tensor& tensor : graph) {
    const Node& node = tensor.node();
    if (const auto* input = node.as<ops::Input>(); input && !known.contains(&node)) {
      fail<ArgumentError>("an output depends on an Input of shape {}{} that is not among the model's inputs",
                          to_string(node.shape),
                          input->options.name.empty() ? "" : fmt::format(", \"{}\",", input->options.name));
    }
    if (node.values && node.per_row)
      fail<ArgumentError>("an output depends on rows of data; give them to the model as an Input");
  }
}

const Signature& ModelImpl::function() const {
  if (signature) return *signature;
  std::vector<std::string> callable;
  for (const auto& [path, child] : children) {
    const auto* model = dynamic_cast<const ModelImpl*>(child.impl().get());
    if (model && model->signature) callable.push_back(path);
  }
  fail<ArgumentError>("this {} was not saved as a function; of its parts, part(name) can call: {}", kind(),
                      list_names(callable));
}

Outputs ModelImpl::call(const std::vector<Tensor>& inputs) {
  const Signature& traced = function();
  expect_inputs(inputs, traced.inputs.size());
  std::vector<Tensor> arguments = inputs;
  for (std::size_t k = 0; k < inputs.size(); ++k) {
    if (inputs[k].shape() != traced.inputs[k].shape()) {
      fail<ShapeError>("input {} has shape {}, but the model takes {}", k, to_string(inputs[k].shape()),
                       to_string(traced.inputs[k].shape()));
    }
    arguments[k] = cast(inputs[k], traced.inputs[k].dtype());
  }
  return with_tensors(traced.outputs, substitute(tensors_of(traced.outputs), traced.inputs, arguments));
}

void ModelImpl::track(Tracker& tracker) {
  Walker& walker = tracker.walker();
  if (kind() == "function" && walker.postpone(tracker.prefix())) return;
  walker.describe(tracker.prefix(), [this](const auto& path_of) { return describe_model(*this, path_of); });
  track_entries(tracker, entries);
  for (auto& [path, child] : children) walker.add_module(join_path(tracker.prefix(), path), child);
  for (auto& [path, store] : stores) walker.add_module(join_path(tracker.prefix(), path), store);
  if (!signature) return;
  if (live_training && walker.enters_stores()) training.replace(live_training());
  walker.add_module(join_path(tracker.prefix(), training_name), training);
  walker.add_module(join_path(tracker.prefix(), calibration_name), calibration);
}

}  // namespace detail

using namespace detail;

Model::Model(const std::shared_ptr<ModelImpl>& impl) : Layer(impl) {}

Model::Model(const Tensor& input, const Outputs& outputs, const ModelOptions& options)
    : Model(std::vector<Tensor>(1, input), outputs, options) {}

Model::Model(const std::vector<Tensor>& inputs, const Outputs& outputs, const ModelOptions& options)
    : Model(build("model", inputs, outputs, options, Strays::refused)) {}

ModelImpl& Model::body() const { return static_cast<ModelImpl&>(*impl()); }
const std::vector<Tensor>& Model::inputs() const { return body().function().inputs; }
const Outputs& Model::outputs() const { return body().function().outputs; }
void Model::forget_training() { body().training.replace({}); }

Model Model::part(const std::string& path) const {
  const Tree tree = walk(*this);
  const auto found = tree.modules.find(resolve(path, tree.aliases));
  const auto* layer = found == tree.modules.end() ? nullptr : dynamic_cast<const Layer*>(found->second.module);
  if (!layer)
    fail<ArgumentError>("the model has no part \"{}\"; its own parts are {}", path, list_keys(body().children));
  auto* model = dynamic_cast<ModelImpl*>(layer->impl().get());
  if (!model) fail<ArgumentError>("\"{}\" is a {} layer, not a model", path, layer->kind());
  // A loaded part is owned by this model, and a function that `track` has just exposed only by its own handle.
  const auto owners = std::make_shared<std::vector<Layer>>(std::vector<Layer>{*this, *layer});
  return Model(std::shared_ptr<ModelImpl>(owners, model));
}

Model Model::clone() const {
  Archive archive = pack({{"model", this}});
  detach(archive);
  return unpack_model(archive, "model");
}

Sequential::Sequential(std::initializer_list<Step> steps) : Model(chain(steps, {})) {}
Sequential::Sequential(const std::vector<Step>& steps, const ModelOptions& options) : Model(chain(steps, options)) {}

void expose(Tracker& tracker, const std::string& name, const std::vector<Tensor>& inputs,
            const TensorFunction<Outputs>& function) {
  if (function.arity() != 0 && function.arity() != inputs.size()) {
    fail<ArgumentError>("the function \"{}\" takes {} tensor(s), but {} input(s) are given", name, function.arity(),
                        inputs.size());
  }
  const std::shared_ptr<ModelImpl> traced = build("function", inputs, function(inputs), {}, Strays::named);
  tracker.temporary(name, std::make_shared<Model>(traced));
}

}  // namespace mixden
