#include "mixden/heads.hpp"

#include "distributions/families/normal.hpp"
#include "distributions/impl.hpp"
#include "mixden/combinators.hpp"

namespace mixden::heads {

using namespace detail;

namespace {

/// softplus of this is 1.
constexpr double raw_unit_scale = 0.5413248546129181;

void check_floor(double floor) {
  require(floor >= 0 && std::isfinite(floor), "scale_floor", floor, "finite and at least 0");
}

void check_head(const Head& head) {
  require(head.width > 0 && head.build, "a head's width", head.width, "positive, with a function to build it");
}

/// Cuts the last axis into `count` equal pieces.
Tensor in_pieces(const Tensor& outputs, int count) {
  return reshape(outputs, join(drop_last(outputs.shape()), {count, -1}));
}

void append_start(std::vector<double>& outputs, const Head& head, double position) {
  const std::vector<double> own = head.start ? head.start(position) : std::vector<double>(head.width);
  outputs.insert(outputs.end(), own.begin(), own.end());
}

}  // namespace

Head normal(double scale_floor) {
  check_floor(scale_floor);
  return {2,
          [=](const Tensor& outputs) { return Normal(select(outputs, 0), softplus(select(outputs, 1)) + scale_floor); },
          [](double position) { return std::vector{standard_normal_quantile(position), raw_unit_scale}; }};
}

Head categorical(int classes) {
  require(classes > 0, "classes", classes, "positive");
  return {classes, Categorical::from_logits};
}

Head multivariate_normal(int dimensions, double scale_floor) {
  require(dimensions > 0 && dimensions <= 4096, "dimensions", dimensions, "between 1 and 4096");
  check_floor(scale_floor);
  const int below = dimensions * (dimensions - 1) / 2;
  const auto build = [=](const Tensor& outputs) {
    std::vector<Tensor> sources{Tensor{0.0}, softplus(slice(outputs, dimensions, 2 * dimensions)) + scale_floor};
    if (below > 0) sources.push_back(slice(outputs, 2 * dimensions, 2 * dimensions + below));
    std::vector<int> positions;
    for (int i = 0, next = 1 + dimensions; i < dimensions; ++i) {
      for (int j = 0; j < dimensions; ++j) positions.push_back(j > i ? 0 : j == i ? 1 + i : next++);
    }
    return MultivariateNormalTriL(slice(outputs, 0, dimensions),
                                  in_pieces(gather(concatenate(sources), positions), dimensions));
  };
  const auto start = [=](double position) {
    std::vector<double> outputs(dimensions, standard_normal_quantile(position));
    outputs.resize(2 * dimensions, raw_unit_scale);
    outputs.resize(2 * dimensions + below, 0);
    return outputs;
  };
  return {2 * dimensions + below, build, start};
}

Head independent(int copies, const Head& each) {
  require(copies > 0, "copies", copies, "positive");
  check_head(each);
  const auto start = [=](double position) {
    std::vector<double> outputs;
    for (int k = 0; k < copies; ++k) append_start(outputs, each, position);
    return outputs;
  };
  return {size_of({copies, each.width}),
          [=](const Tensor& outputs) { return Independent(each.build(in_pieces(outputs, copies))); }, start};
}

Head mixture(int components, const Head& component) {
  require(components > 0, "components", components, "positive");
  check_head(component);
  const int width = size_of({components, component.width + 1});
  const auto build = [=](const Tensor& outputs) {
    return MixtureSameFamily(Categorical::from_logits(slice(outputs, 0, components)),
                             component.build(in_pieces(slice(outputs, components, width), components)));
  };
  const auto start = [=](double position) {
    std::vector<double> outputs(components);
    for (int k = 0; k < components; ++k) append_start(outputs, component, (k + position) / components);
    return outputs;
  };
  return {width, build, start};
}

}  // namespace mixden::heads
