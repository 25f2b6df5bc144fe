#include "distributions/queries/mode_search.hpp"

#include <algorithm>
#include <numeric>

#include "core/text.hpp"
#include "distributions/combinators/joint.hpp"
#include "distributions/combinators/mixture.hpp"
#include "distributions/numerics/formulas.hpp"
#include "distributions/plain_form.hpp"
#include "distributions/queries/ascent.hpp"
#include "distributions/queries/hills.hpp"

namespace mixden::detail {
namespace {

struct WeightedPart {
  Tensor log_weight;
  Distribution distribution;
};

Tensor column(const Tensor& x) { return expand_dims(cast(x, float64), -1); }

void add_components(const WeightedPart& whole, std::vector<WeightedPart>& components) {
  const auto* mixture = dynamic_cast<const MixtureImpl*>(&whole.distribution.impl());
  if (!mixture) {
    components.push_back(whole);
    return;
  }
  const Tensor log_weights = log_softmax(cast(mixture->weights().logits(), float64));
  int k = 0;
  for (const Distribution& each : mixture->components())
    add_components({whole.log_weight + select(log_weights, k++), each}, components);
}

std::vector<WeightedPart> components_of(const Distribution& distribution) {
  std::vector<WeightedPart> components;
  add_components({0.0, distribution}, components);
  return components;
}

/// The parameters of Hills, or an empty tensor unless every component is an ellipse.
Tensor as_hills(const std::vector<WeightedPart>& components, int size) {
  std::vector<Tensor> parameters;
  for (const auto& [log_weight, distribution] : components) {
    const std::optional<Ellipse> ellipse = ellipse_of(distribution);
    if (!ellipse) return {};
    const Tensor centre = distribution.event_shape().empty() ? select(ellipse->loc, 0) : ellipse->loc;
    parameters.insert(parameters.end(), {column(log_weight + distribution.impl().log_prob(centre)),
                                         column(ellipse->df.defined() ? ellipse->df : INFINITY), ellipse->loc,
                                         flatten_last(ellipse->scatter, {size, size})});
  }
  return concatenate(parameters);
}

std::optional<ModeSearch> among_products(const std::vector<WeightedPart>& components, int count) {
  std::vector<Tensor> parameters;
  std::vector<std::vector<LawPointer>> laws;
  for (const auto& [log_weight, distribution] : components) {
    if (distribution.kind() != "blockwise" || std::ssize(distribution.parts()) != distribution.impl().event_size())
      return std::nullopt;
    parameters.push_back(column(log_weight));
    laws.emplace_back();
    for (const Distribution& part : distribution.parts()) {
      const PackedLaw packed = part.marginal(0).impl().law();
      parameters.push_back(packed.parameters);
      laws.back().push_back(packed.law);
    }
  }
  return ModeSearch{concatenate(parameters), [=](const double* p) {
                      const double* next = p;
                      for (const std::vector<LawPointer>& component : laws) {
                        ++next;
                        for (const LawPointer& law : component)
                          check_accepts(*law, std::exchange(next, next + law->arity()));
                      }
                      return climb_coordinates(p, laws, count);
                    }};
}

/// Below a concentration of 1 the density is infinite along a whole face, so there is no mode to give.
std::vector<Mode> dirichlet_mode(const double* concentration, int size) {
  const double total = std::accumulate(concentration, concentration + size, 0.0);
  if (total == size || *std::min_element(concentration, concentration + size) < 1) return {};
  Mode mode{{}, -formulas::log_gamma_density(total, total, 1.0)};
  for (int i = 0; i < size; ++i) {
    mode.value.push_back((concentration[i] - 1) / (total - size));
    mode.log_prob += formulas::log_gamma_density(concentration[i], total, mode.value[i]);
  }
  return {mode};
}

ModeSearch search_for(const Distribution& distribution, int count);

ModeSearch among_blocks(const std::vector<Distribution>& blocks, int count) {
  std::vector<ModeSearch> searches;
  std::vector<Tensor> parameters;
  parameters.reserve(blocks.size());
  for (const Distribution& block : blocks)
    parameters.push_back(searches.emplace_back(search_for(block, count)).parameters);
  return {concatenate(parameters), [=](const double* p) {
            std::vector<Mode> modes{{{}, 0}};
            for (const ModeSearch& search : searches) {
              modes = combine(modes, search.run(p), count);
              p += search.parameters.shape().back();
            }
            return modes;
          }};
}

ModeSearch search_for(const Distribution& distribution, int count) {
  const int size = distribution.impl().event_size();
  if (size == 1) {
    const PackedLaw packed = distribution.marginal(0).impl().law();
    return {packed.parameters, [law = packed.law](const double* p) {
              check_accepts(*law, p);
              return modes_of(*law, p);
            }};
  }
  if (const auto* joint = dynamic_cast<const JointImpl*>(&distribution.impl()); joint && !joint->is_dependent()) {
    return among_blocks(joint->blocks(), count);
  }
  if (distribution.kind() == "dirichlet") {
    return {cast(distribution.parameter("concentration"), float64),
            [=](const double* p) { return dirichlet_mode(p, size); }};
  }
  const std::vector<WeightedPart> components = components_of(distribution);
  if (const Tensor hills = as_hills(components, size); hills.defined()) {
    return {hills, [size, many = components.size()](const double* p) { return Hills(many, size).modes(p); }};
  }
  const std::optional<ModeSearch> search = among_products(components, count);
  if (!search) fail<ArgumentError>("modes are not available for {}", to_string(distribution));
  return *search;
}

HighestModeSearch highest_among_blocks(const std::vector<Distribution>& blocks) {
  struct Block {
    HighestModeSearch search;
    int size;
  };
  std::vector<Block> searches;
  std::vector<Tensor> parameters;
  parameters.reserve(blocks.size());
  for (const Distribution& block : blocks)
    parameters.push_back(
        searches.emplace_back(Block{highest_mode_search(block), block.impl().event_size()}).search.parameters);
  return {concatenate(parameters), [searches](const double* p, double* mode) {
            for (const auto& [search, size] : searches) {
              search.run(p, mode);
              p += search.parameters.shape().back();
              mode += size;
            }
          }};
}

}  // namespace

void check_accepts(const Law& law, const double* p) {
  if (!law.accepts(p)) fail<NumericError>("a row's parameters are not valid for {}", leading_bytes(law.name(), 200));
}

ModeSearch mode_search(const Distribution& distribution, int count) {
  return search_for(distribution.event_shape().empty() ? distribution : plain_form(distribution), count);
}

HighestModeSearch highest_mode_search(const Distribution& distribution) {
  const Distribution plain = plain_form(distribution);
  const int size = plain.impl().event_size();
  if (const auto* joint = dynamic_cast<const JointImpl*>(&plain.impl()); joint && !joint->is_dependent())
    return highest_among_blocks(joint->blocks());
  const std::vector<WeightedPart> components = components_of(plain);
  if (const Tensor parameters = as_hills(components, size); parameters.defined()) {
    return {parameters, [hills = Hills(components.size(), size)](const double* p, double* mode) mutable {
              hills.highest_mode(p, mode);
            }};
  }
  const ModeSearch search = mode_search(distribution, 1);
  return {search.parameters, [run = search.run, size](const double* p, double* mode) {
            const std::vector<Mode> modes = run(p);
            for (int i = 0; i < size; ++i) mode[i] = modes.empty() ? NAN : modes[0].value[i];
          }};
}

}  // namespace mixden::detail
