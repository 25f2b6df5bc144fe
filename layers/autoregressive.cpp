#include "distributions/families/categorical.hpp"
#include "distributions/registry.hpp"
#include "layers/conditioner.hpp"
#include "layers/head.hpp"
#include "layers/target_box.hpp"
#include "mixden/joint_layers.hpp"

namespace mixden {

using namespace detail;

namespace {

class AutoregressiveImpl final : public ConditionerBase {
 public:
  AutoregressiveImpl(const std::vector<Head>& heads, AutoregressiveOptions options)
      : ConditionerBase("autoregressive", std::move(options.name), std::move(options.hidden)),
        heads_(heads),
        box_(static_cast<int>(heads.size()), std::move(options.bounds), std::move(options.target)) {}

  Outputs call(const std::vector<Tensor>& inputs) override {
    const Tensor& features = features_of(inputs);
    Spec joint{"autoregressive"};
    std::vector<Tensor> known;
    for (int k = 0; k < std::ssize(heads_); ++k) {
      const Head& head = heads_[k];
      const std::vector<double> start = starting_outputs(head);
      const Distribution standard =
          head.build(outputs_of(fmt::format("target_{}", k), features, k == 0 ? Tensor() : concatenate(known), start));
      if (!value_shape(standard).empty()) fail<ShapeError>("head {} gives {}, not a scalar", k, to_string(standard));
      const Distribution& part = joint.parts.emplace_back(box_.place(standard, head.scaling, k));
      known.push_back(
          cast(encoded(joint.arguments.emplace_back(Input(Shape{}, part.dtype())), standard, k), features.dtype()));
    }
    if (heads_.size() == 1) joint.arguments.clear();
    return make_autoregressive(std::move(joint));
  }

 private:
  /// Encodes a target for the later targets' networks: a class as one-hot, an angle as its cosine and sine, and any
  /// other value standardised.
  Tensor encoded(const Tensor& value, Distribution family, int target) const {
    // Finds the innermost family. It follows the last part, since a mixture's first part is its weights.
    while (!family.parts().empty()) family = Distribution(family.parts().back());
    if (const auto* classes = dynamic_cast<const CategoricalImpl*>(&family.impl()))
      return equal(value, counting(classes->classes()));
    if (family.kind() == "von_mises") return stack({cos(value), sin(value)});
    return box_.standardised(reshape(value, {1}), {target});
  }

  std::vector<Head> heads_;
  TargetBox box_;
};

std::vector<Head> checked(const std::vector<Head>& heads) {
  check_heads(heads);
  return heads;
}

}  // namespace

Autoregressive::Autoregressive(const std::vector<Head>& heads, AutoregressiveOptions options)
    : Layer(std::make_shared<AutoregressiveImpl>(checked(heads), std::move(options))) {}

}  // namespace mixden
