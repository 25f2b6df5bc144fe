#include <algorithm>
#include <numeric>

#include "distributions/combinators/joint.hpp"
#include "distributions/combinators/mixture.hpp"
#include "distributions/numerics/formulas.hpp"
#include "distributions/plain_form.hpp"
#include "distributions/queries/answer.hpp"
#include "distributions/queries/ascent.hpp"
#include "graph/node.hpp"

namespace mixden::detail {
namespace {

/// How to find the modes of one member of a distribution from its packed float64 parameters.
struct Search {
  Tensor parameters;
  std::function<std::vector<Mode>(const double*)> run;
};

struct Component {
  Tensor log_weight;
  Distribution distribution;
};

Tensor column(const Tensor& x) { return expand_dims(cast(x, float64), -1); }

void check(const Law& law, const double* p) {
  if (!law.accepts(p)) fail<NumericError>("a row's parameters are not valid for {}", law.name().substr(0, 200));
}

void add_components(const Component& whole, std::vector<Component>& components) {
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

std::optional<Search> among_ellipses(const std::vector<Component>& components, int size) {
  std::vector<Tensor> parameters;
  for (const auto& [log_weight, distribution] : components) {
    const std::optional<Ellipse> ellipse = ellipse_of(distribution);
    if (!ellipse) return std::nullopt;
    parameters.insert(parameters.end(), {column(log_weight + distribution.impl().log_prob(ellipse->loc)),
                                         column(ellipse->df.defined() ? ellipse->df : INFINITY), ellipse->loc,
                                         flatten_last(ellipse->scatter, {size, size})});
  }
  return Search{concatenate(parameters), [count = static_cast<int>(components.size()), size](const double* p) {
                  return climb_ellipses(p, count, size);
                }};
}

std::optional<Search> among_products(const std::vector<Component>& components, int count) {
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
  return Search{concatenate(parameters), [=](const double* p) {
                  const double* next = p;
                  for (const std::vector<LawPointer>& component : laws) {
                    ++next;
                    for (const LawPointer& law : component) check(*law, std::exchange(next, next + law->arity()));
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

Search search_for(const Distribution& distribution, int count);

Search among_blocks(const std::vector<Distribution>& blocks, int count) {
  std::vector<Search> searches;
  std::vector<Tensor> parameters;
  parameters.reserve(blocks.size());
  for (const Distribution& block : blocks)
    parameters.push_back(searches.emplace_back(search_for(block, count)).parameters);
  return {concatenate(parameters), [=](const double* p) {
            std::vector<Mode> modes{{{}, 0}};
            for (const Search& search : searches) {
              modes = combine(modes, search.run(p), count);
              p += search.parameters.shape().back();
            }
            return modes;
          }};
}

Search search_for(const Distribution& distribution, int count) {
  const int size = distribution.impl().event_size();
  if (size == 1) {
    const PackedLaw packed = distribution.marginal(0).impl().law();
    return {packed.parameters, [law = packed.law](const double* p) {
              check(*law, p);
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
  std::vector<Component> components;
  add_components({0.0, distribution}, components);
  std::optional<Search> search = among_ellipses(components, size);
  if (!search) search = among_products(components, count);
  if (!search) fail<ArgumentError>("modes are not available for {}", to_string(distribution));
  return *search;
}

}  // namespace
}  // namespace mixden::detail

namespace mixden {

using namespace detail;

Modes Distribution::modes(int count) const {
  require(count > 0 && count <= 4096, "the number of modes", count, "between 1 and 4096");
  const Distribution values = snapshot(*this, "modes");
  const Search search = search_for(event_shape().empty() ? values : plain_form(values), count);
  const std::size_t size = impl().event_size();
  const std::size_t places = rows() * size_of(join(batch_shape(), {count}));
  Buffer points(float64, places * size);
  Buffer heights(float64, places);
  for_each_member(*this, search.parameters, [&](std::size_t index, const double* p) {
    const std::vector<Mode> found = search.run(p);
    for (std::size_t k = 0, place = index * count; k < static_cast<std::size_t>(count); ++k, ++place) {
      heights.set(place, k < found.size() ? found[k].log_prob : -INFINITY);
      for (std::size_t i = 0; i < size; ++i) points.set(place * size + i, k < found.size() ? found[k].value[i] : NAN);
    }
  });
  const Shape shape = join(batch_shape(), {count});
  const auto row_count = has_rows(*this) ? std::optional(rows()) : std::nullopt;
  return {make_constant(std::move(points), join(shape, event_shape()), row_count),
          make_constant(std::move(heights), shape, row_count)};
}

std::vector<std::vector<Interval>> Distribution::highest_density_region(double mass) const {
  require(mass > 0 && mass < 1, "the mass of a region", mass, "strictly between 0 and 1");
  if (!event_shape().empty()) {
    fail<ShapeError>("highest_density_region needs a scalar event, but the event shape is {}; ask marginal(i) for it",
                     to_string(event_shape()));
  }
  if (impl().measure(0) == Measure::mixed)
    fail<ArgumentError>("highest_density_region cannot compare the masses and the density of {}", to_string(*this));
  const PackedLaw packed = snapshot(*this, "highest_density_region").impl().law();
  std::vector<std::vector<Interval>> regions(rows() * size_of(batch_shape()));
  for_each_member(*this, packed.parameters, [&](std::size_t index, const double* p) {
    check(*packed.law, p);
    regions[index] = highest_density_region_of(*packed.law, p, mass);
  });
  return regions;
}

}  // namespace mixden
