// Decides the inputs and outputs of the file.
#include <algorithm>

#include "core/fail.hpp"
#include "core/files.hpp"
#include "estimator/options.hpp"
#include "estimator/saved_fields.hpp"
#include "graph/operations/input.hpp"
#include "graph/recurrence.hpp"
#include "graph/traversal.hpp"
#include "layers/one_row.hpp"
#include "mixden/onnx.hpp"
#include "mixden/operations.hpp"
#include "onnx/columns.hpp"
#include "onnx/moments.hpp"
#include "onnx/writer.hpp"

namespace mixden {
namespace detail::onnx {
namespace {

class Export {
 public:
  Export(const Model& model, const OnnxOptions& options) : options_(options) {
    if (attached_json(model, forecaster_entry, "the design"))
      fail<ArgumentError>("cannot export a forecaster, since its network reads histories that only mixden prepares");
    if (attached_options(model)) {
      add_estimator(model, Schema::of(model));
    } else {
      add_model(model);
    }
    // A runtime cannot refuse a single row, so one that mixden would refuse gives NaN, and no number that looks right.
    for (Port& port : outputs_) port.tensor = where(is_valid_, with_rows(port.tensor), NAN);
  }

  std::string text() const { return translate(inputs_, outputs_).model_text(metadata_); }

 private:
  void add_estimator(const Model& model, const Schema& schema) {
    const Distribution distribution = model.outputs().distribution();
    const Packed packed = pack(distribution);
    const std::optional<Moments> moments = moments_of(distribution, packed);
    for (int k = 0; const ColumnCode& target : schema.encoder().targets) {
      const auto classes = static_cast<int>(target.labels.size());
      if (classes > 0) metadata_[target.name + "_classes"] = dump_json(target.labels);
      if (moments && classes > 0) {
        outputs_.push_back({target.name + "_probabilities", moments->probabilities(k, classes)});
      } else if (moments) {
        add_moments(target.name, flatten(moments->mean())[k], flatten(moments->stddev())[k]);
      }
      ++k;
    }
    add_parameters("parameters", packed);

    const Columns columns(schema);
    inputs_ = columns.inputs;
    is_valid_ = cast(columns.is_valid, float32);
    const Tensors fed = cut_like(columns.encoded, model.inputs());
    expect_finite(fed[0]);
    set_outputs(replace(output_tensors(), model.inputs(), fed));
  }

  void add_model(const Model& model) {
    for (const Tensor& input : model.inputs()) {
      const std::string& own = input_options(input.node()).name;
      const std::string plain = model.inputs().size() == 1 ? "input" : fmt::format("input_{}", inputs_.size());
      inputs_.push_back({own.empty() ? plain : own, input});
      expect_finite(input);
    }
    if (inputs_.empty()) fail<ArgumentError>("cannot export a model that has no input");
    for (const auto& [name, output] : model.outputs().items()) {
      if (!output.is_distribution()) {
        outputs_.push_back({name, output.tensor()});
        continue;
      }
      const Packed packed = pack(output.distribution());
      if (const std::optional<Moments> moments = moments_of(output.distribution(), packed))
        add_moments(name, moments->mean(), moments->stddev());
      add_parameters(model.outputs().items().size() == 1 ? "parameters" : name + "_parameters", packed);
    }
    add_state();
  }

  /// Makes one step of a recurrent model, with the states of all its layers in one vector.
  void add_state() {
    Recurrence step = split_carries(simplify(output_tensors(), {.fusion = false}));
    Tensors states;
    Tensors next;
    for (const Carry& carry : step.carries) {
      states.push_back(carry.state);
      next.push_back(carry.next);
    }
    if (states.empty()) return set_outputs(step.outputs);
    const Tensor state = inputs_.emplace_back("state", Input(joined(states).shape(), float64)).tensor;
    expect_finite(state);
    outputs_.push_back({"next_state", {}});
    step.outputs.push_back(joined(next));
    set_outputs(replace(step.outputs, states, cut_like(state, states)));
  }

  std::optional<Moments> moments_of(const Distribution& distribution, const Packed& packed) const {
    return options_.moments ? std::optional(Moments(distribution, packed)) : std::nullopt;
  }

  void add_moments(const std::string& name, const Tensor& mean, const Tensor& stddev) {
    outputs_.insert(outputs_.end(), {{name + "_mean", mean}, {name + "_stddev", stddev}});
  }

  void add_parameters(const std::string& name, const Packed& packed) {
    outputs_.push_back({name, packed.parameters});
    metadata_[name + "_layout"] = packed.layout;
  }

  void expect_finite(const Tensor& input) { is_valid_ = is_valid_ * cast(equal(sum_all(0.0 * input), 0.0), float32); }

  Tensors output_tensors() const {
    Tensors tensors(outputs_.size());
    std::ranges::transform(outputs_, tensors.begin(), &Port::tensor);
    return tensors;
  }

  void set_outputs(const Tensors& tensors) {
    for (std::size_t k = 0; k < tensors.size(); ++k) outputs_[k].tensor = tensors[k];
  }

  OnnxOptions options_;
  std::vector<Port> inputs_;
  std::vector<Port> outputs_;
  Metadata metadata_;
  Tensor is_valid_ = 1.0;
};

}  // namespace
}  // namespace detail::onnx

void export_onnx(const Model& model, const std::filesystem::path& path, const OnnxOptions& options) {
  const std::string text = detail::onnx::Export(model, options).text();
  detail::replace_file(path, detail::onnx::checked_file(text));
}

void export_onnx(const Estimator& estimator, const std::filesystem::path& path, const OnnxOptions& options) {
  export_onnx(estimator.model(), path, options);
}

}  // namespace mixden
