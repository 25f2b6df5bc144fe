#include "layers/ensemble.hpp"

#include <set>

#include "layers/model.hpp"
#include "mixden/combinators.hpp"

namespace mixden {

using namespace detail;

namespace {

void check_members(const std::vector<Model>& members) {
  if (members.empty()) fail<ArgumentError>("an ensemble needs at least one member");
  std::set<const void*> seen;
  for (std::size_t k = 0; k < members.size(); ++k) {
    const Outputs& outputs = members[k].outputs();
    if (outputs.items().size() != 1 || !outputs.only().is_distribution())
      fail<ArgumentError>("member {} of the ensemble gives {}; it must give one distribution", k, describe(outputs));
    for (const auto& [path, parameter] : members[k].parameters()) {
      if (parameter.is_trainable() && !seen.insert(&parameter.variable()).second)
        fail<ArgumentError>("member {} of the ensemble shares \"{}\" with an earlier one", k, path);
    }
  }
}

std::shared_ptr<ModelImpl> join_members(const std::vector<Model>& members, const std::string& name) {
  check_members(members);
  const std::vector<Tensor>& inputs = members[0].inputs();
  auto model = std::make_shared<ModelImpl>(std::string(ensemble_kind), name);
  Signature& signature = model->signature.emplace(Signature{inputs, members[0].outputs(), {}});
  std::vector<Distribution> parts;
  for (const Model& member : members) {
    const std::string path = fmt::format("member_{}", parts.size());
    try {
      parts.push_back(member.body().call(inputs).distribution());
    } catch (const ShapeError& error) {
      fail<ShapeError>("member {} of the ensemble: {}", parts.size(), error.what());
    }
    model->children.emplace(path, member);
    signature.layers.emplace_back(path, describe(parts.back()));
  }
  const Tensor logits = Tensor::shared({static_cast<int>(parts.size())}, std::vector<double>(parts.size()));
  signature.outputs = Mixture(Categorical::from_logits(logits), parts);
  return model;
}

template <class Query>
Tensor average(const std::vector<Distribution>& members, Query query) {
  Tensor total = 0.0;
  for (const Distribution& member : members) total = total + query(member);
  return total / static_cast<double>(members.size());
}

}  // namespace

Ensemble::Ensemble(const std::vector<Model>& members, const std::string& name) : Model(join_members(members, name)) {}

Ensemble Ensemble::from(const Model& model) {
  if (model.kind() != ensemble_kind || model.outputs().distribution().kind() != "mixture")
    fail<ArgumentError>("the model is not an ensemble");
  return {model, nullptr};
}

std::vector<Model> Ensemble::members() const {
  std::vector<Model> result;
  for (const auto& [path, output] : body().function().layers) result.push_back(part(path));
  return result;
}

Uncertainty Ensemble::variance(const Feeds& x) const {
  const std::vector<Distribution> each = member_distributions(predict(x));
  const Tensor centre = average(each, [](const Distribution& member) -> Tensor { return member.mean(); });
  return {average(each, [](const Distribution& member) -> Tensor { return member.variance(); }),
          average(each, [&](const Distribution& member) { return square(member.mean() - centre); })};
}

Uncertainty Ensemble::entropy(const Feeds& x) const {
  const Distribution mixture = predict(x);
  const Tensor noise =
      average(member_distributions(mixture), [](const Distribution& member) -> Tensor { return member.entropy(); });
  // Rounding, or Monte Carlo, could take a small difference below 0.
  return {noise, maximum(mixture.entropy() - noise, 0.0)};
}

}  // namespace mixden
