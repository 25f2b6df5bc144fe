#pragma once

#include <concepts>
#include <map>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "mixden/module.hpp"
#include "mixden/outputs.hpp"

namespace mixden {

/// What a layer does. The library's layers derive from this, and so can yours:
///
///     struct Gate : md::LayerBase {
///       Gate() : LayerBase("gate") {}
///       md::Outputs call(const std::vector<md::Tensor>& inputs) override {
///         const md::Tensor& x = only(inputs);
///         return x * sigmoid(weight("logits", x.shape(), md::initializers::zeros()));
///       }
///     };
///     md::Sequential model{md::Input(3), md::make_layer<Gate>(), md::Dense(1)};
///
/// `call` runs when a model is built, on traced tensors, and the model keeps the operations that it did. Gradients
/// follow from those, and a saved model loads, predicts and trains on in a program that lacks the class. So `call` must
/// not depend on anything that changes later, except through a weight or a buffer.
class LayerBase {
 public:
  /// `kind` is a label such as "dense". In a model, it also names a layer that has no `name`.
  explicit LayerBase(std::string kind, std::string name = {}) : kind_(std::move(kind)), name_(std::move(name)) {}
  LayerBase(const LayerBase&) = delete;
  LayerBase& operator=(const LayerBase&) = delete;
  virtual ~LayerBase() = default;

  /// Gives a tensor, a distribution, or several by name. Throw ShapeError for inputs that do not suit; the layer's kind
  /// and name are put in front of the message.
  virtual Outputs call(const std::vector<Tensor>& inputs) = 0;
  /// Names any state besides the weights, such as buffers and layers within this one, as `Module::track` does.
  virtual void track(Tracker& /*tracker*/) {}

  const std::string& kind() const { return kind_; }
  const std::string& name() const { return name_; }

 protected:
  /// The layer's parameter of this name. The first call creates it, so its shape can follow the input's. It is saved
  /// and frozen with the layer. A later call with another shape is a ShapeError.
  const Parameter& weight(const std::string& name, const Shape& shape, const Initializer& initializer,
                          DType dtype = float32, Penalty penalty = {});
  /// The only input. Throws ShapeError unless there is exactly one, with at least `least_rank` axes.
  static const Tensor& only(const std::vector<Tensor>& inputs, int least_rank = 0);

 private:
  friend class Layer;

  std::string kind_;
  std::string name_;
  std::map<std::string, Parameter> weights_;
  bool is_frozen_ = false;
};

/// A step of a network. A Layer is a handle: copies share their parameters, and calling a layer twice ties its weights.
/// Its name is its path in a model; unnamed layers are numbered within their kind: `dense`, `dense_1`, …
class Layer : public Module {
 public:
  /// `make_layer` is the usual way to get one.
  explicit Layer(std::shared_ptr<LayerBase> body);

  const std::string& name() const;
  const std::string& kind() const;

  /// Applies the layer, and gives all its outputs. Throws ShapeError if the inputs do not suit it.
  Outputs call(const std::vector<Tensor>& inputs) const;
  template <std::convertible_to<Tensor>... Inputs>
  Output operator()(const Inputs&... inputs) const {
    return call(std::vector<Tensor>{static_cast<const Tensor&>(inputs)...}).only();
  }

  void track(Tracker& tracker) override;
  const void* identity() const override { return impl_.get(); }

  /// \cond
  const std::shared_ptr<LayerBase>& impl() const { return impl_; }
  /// \endcond

 private:
  void on_freeze(bool frozen) override;

  std::shared_ptr<LayerBase> impl_;
};

/// A layer that gives a tensor.
class TensorLayer : public Layer {
 public:
  using Layer::Layer;

  template <std::convertible_to<Tensor>... Inputs>
  Tensor operator()(const Inputs&... inputs) const {
    return Layer::operator()(inputs...).tensor();
  }
};

/// Constructs your class `T` from the arguments, and gives its handle. Use `Layer::call` unless `T` gives one tensor.
template <std::derived_from<LayerBase> T, class... Arguments>
TensorLayer make_layer(Arguments&&... arguments) {
  return TensorLayer(std::make_shared<T>(std::forward<Arguments>(arguments)...));
}

}  // namespace mixden
