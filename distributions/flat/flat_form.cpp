#include "distributions/flat/flat_form.hpp"

#include <algorithm>
#include <array>

#include "distributions/combinators/mixture.hpp"
#include "distributions/combinators/mixture_law.hpp"
#include "distributions/combinators/truncated.hpp"
#include "distributions/registry.hpp"

namespace mixden::detail {
namespace {

using enum FlatFamily;

constexpr std::array columns{&FlatGroup::weights, &FlatGroup::first, &FlatGroup::second, &FlatGroup::origins};

bool has_counts(const FlatForm& form) { return form.contains(count) || form.contains(positive_count); }

FlatForm flatten(const DistributionImpl& distribution, DType dtype);

FlatForm flatten_mixture(const MixtureImpl& mixture, DType dtype) {
  const Tensor shares = mixture.weights().probs(dtype);
  const bool same_family = mixture.part_axes(1) == 1;
  std::map<FlatFamily, std::array<std::vector<Tensor>, columns.size()>> pieces;
  for (int k = 0; const Distribution& member : std::span(mixture.spec().parts).subspan(1)) {
    FlatForm own = flatten(member.impl(), dtype);
    if (own.empty()) return {};
    const Tensor share = expand_dims(same_family ? shares : select(shares, k++), -1);
    for (auto& [family, group] : own) {
      const Shape tail = join(take_last(shares.shape(), same_family ? 1 : 0), take_last(group.weights.shape(), 1));
      group.weights = share * group.weights;
      for (std::size_t i = 0; i < columns.size(); ++i)
        pieces[family][i].push_back(flatten_last(group.*columns[i], tail));
    }
  }
  FlatForm form;
  for (const auto& [family, lists] : pieces) {
    for (std::size_t i = 0; i < columns.size(); ++i) form[family].*columns[i] = concatenate(lists[i]);
  }
  return form;
}

FlatForm shifted_and_scaled(FlatForm form, const Tensor& shift, const Tensor& scale) {
  if (has_counts(form)) return {};
  for (auto& [family, group] : form) {
    Tensor& place = is_positive_density(family) ? group.origins : group.first;
    place = shift + scale * place;
    if (family == normal) group.second = scale * group.second;
    if (family == log_normal) group.first = group.first + log(scale);
    if (family == gamma) group.second = group.second / scale;
  }
  return form;
}

FlatForm flatten(const DistributionImpl& distribution, DType dtype) {
  const Spec& spec = distribution.spec();
  const auto only = [&](const Tensor& x) { return expand_dims(cast(x, dtype), -1); };
  const auto parameter = [&](const char* name) { return only(spec.parameters.at(name)); };
  const auto single = [&](FlatFamily family, const Tensor& first, const Tensor& second) {
    return FlatForm{{family, {only(1.0), first, second, only(0.0)}}};
  };
  if (spec.kind == "normal") return single(normal, parameter("loc"), parameter("scale"));
  if (spec.kind == "log_normal") return single(log_normal, parameter("loc"), parameter("scale"));
  if (spec.kind == "gamma") return single(gamma, parameter("concentration"), parameter("rate"));
  if (spec.kind == "negative_binomial") return single(count, parameter("mean"), parameter("dispersion"));
  if (spec.kind == "deterministic") return single(point, parameter("value"), only(0.0));
  if (const auto* mixture = dynamic_cast<const MixtureImpl*>(&distribution)) return flatten_mixture(*mixture, dtype);

  const auto base = [&] { return flatten(spec.parts[0].impl(), dtype); };
  if (spec.kind == "truncated") {
    if (cut_of(spec) == Cut::nothing) return base();
    if (cut_of(spec) != Cut::zero || spec.parts[0].kind() != "negative_binomial") return {};
    return {{positive_count, base().at(count)}};
  }
  const std::string& bijector = spec.kind == "transformed" ? spec.texts.at("bijector") : spec.kind;
  if (bijector == "affine") return shifted_and_scaled(base(), parameter("shift"), parameter("scale"));
  if (bijector != "negate") return {};
  FlatForm mirrored = base();
  if (!is_all_normal(mirrored)) return {};
  mirrored[normal].first = 0.0 - mirrored[normal].first;
  return mirrored;
}

/// The name of a component's law, and the parameters that it takes.
std::pair<std::string_view, std::vector<Tensor>> component_of(FlatFamily family, const FlatGroup& group) {
  const auto& [weights, first, second, origins] = group;
  switch (family) {
    case normal:
      return {"normal", {first, second}};
    case log_normal:
      return {"transformed affine log_normal", {origins, 1.0, first, second}};
    case gamma:
      return {"transformed affine gamma", {origins, 1.0, first, second}};
    case count:
      return {"negative_binomial", {first, second}};
    case positive_count:
      return {"truncated negative_binomial", {1.0, INFINITY, first, second}};
    case point:
      break;
  }
  return {"deterministic", {first}};
}

}  // namespace

FlatForm flat_form(const DistributionImpl& distribution, DType dtype) {
  if (!distribution.event_shape().empty()) return {};
  FlatForm form = flatten(distribution, dtype);
  const bool has_densities = form.contains(normal) || form.contains(log_normal) || form.contains(gamma);
  if (has_densities == has_counts(form)) form.clear();
  return form;
}

bool is_slow_as_tensors(const FlatForm& form) { return form.contains(gamma) || has_counts(form); }

PackedLaw law_of(const FlatForm& form) {
  std::vector<LawPointer> laws;
  std::vector<Tensor> weights;
  std::vector<Tensor> parameters;
  for (const auto& [family, group] : form) {
    const auto [name, own] = component_of(family, group);
    const int size = group.weights.shape().back();
    Words words(name);
    laws.insert(laws.end(), size, read_law(words));
    weights.push_back(group.weights);
    parameters.push_back(flatten_last(stack(own), {size, laws.back()->arity()}));
  }
  const int total = static_cast<int>(laws.size());
  if (form.size() == 1) laws.resize(1);
  return {mixture_law(total, std::move(laws)), concatenate({concatenate(weights), concatenate(parameters)})};
}

}  // namespace mixden::detail
