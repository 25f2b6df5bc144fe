#include "mixden/layout.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "core/fail.hpp"
#include "core/shapes.hpp"
#include "core/text.hpp"
#include "mixden/combinators.hpp"
#include "mixden/operations.hpp"

namespace mixden {

using namespace detail;

namespace {

using Scales = Layout::Scales;
using Transform = Layout::Transform;

std::vector<std::pair<std::string, Layout>> presets() {
  const decltype(Layout::order) tfp{{Layout::weights}, {Layout::locations, Layout::scales}};
  const decltype(Layout::order) single{{Layout::locations, Layout::scales}};
  const decltype(Layout::order) mdn{{Layout::locations}, {Layout::scales}, {Layout::weights}};
  return {{"keras-mdn", {.order = mdn, .scale_transform = Transform::elu_plus_one, .scale_floor = 1e-7}},
          {"keras-mdn-activated", {.order = mdn, .scale_transform = Transform::none}},
          {"tfp-mixture-normal", {.order = tfp}},
          {"tfp-mixture-logistic", {.order = tfp, .family = Layout::Family::logistic}},
          {"tfp-mixture-tril", {.order = tfp, .scale_form = Scales::lower_spiral, .scale_floor = 1e-5}},
          {"tfp-normal", {.order = single}},
          {"tfp-logistic", {.order = single, .family = Layout::Family::logistic}},
          {"tfp-tril", {.order = single, .scale_form = Scales::lower_spiral, .scale_floor = 1e-5}}};
}

bool is_triangular(const Layout& layout) {
  return layout.scale_form == Scales::lower_rows || layout.scale_form == Scales::lower_spiral;
}

/// The number of outputs that a field takes for one component.
int field_size(const Layout& layout, Layout::Field field) {
  const int d = layout.dimensions;
  if (field != Layout::scales) return field == Layout::weights ? 1 : d;
  return is_triangular(layout) ? d * (d + 1) / 2 : layout.scale_form == Scales::isotropic ? 1 : d;
}

void check(const Layout& layout) {
  require(layout.components > 0 && layout.components <= 65536, "components", layout.components, "between 1 and 65536");
  require(layout.dimensions > 0 && layout.dimensions <= 4096, "dimensions", layout.dimensions, "between 1 and 4096");
  require(layout.scale_floor >= 0 && std::isfinite(layout.scale_floor), "scale_floor", layout.scale_floor,
          "finite and at least 0");
  if (is_triangular(layout) && layout.family != Layout::Family::normal)
    fail<ArgumentError>("only a normal layout can have a lower factor");
  constexpr std::array names{"weights", "locations", "scales"};
  for (const Layout::Field field : {Layout::weights, Layout::locations, Layout::scales}) {
    std::ptrdiff_t count = 0;
    for (const auto& group : layout.order) count += std::ranges::count(group, field);
    if (count == 1 || (count == 0 && field == Layout::weights && layout.components == 1)) continue;
    fail<ArgumentError>("the layout has {} {} time(s), but {} component(s) need them once", names[field], count,
                        layout.components);
  }
}

/// For each field, where its values lie among the outputs, component after component.
std::array<std::vector<int>, 3> positions_of(const Layout& layout) {
  std::array<std::vector<int>, 3> positions;
  int start = 0;
  for (const auto& group : layout.order) {
    int width = 0;
    for (const Layout::Field field : group) width += field_size(layout, field);
    for (int k = 0; k < layout.components; ++k) {
      int at = 0;
      for (const Layout::Field field : group) {
        for (const int end = at + field_size(layout, field); at < end; ++at)
          positions[field].push_back(start + (layout.components_last ? at * layout.components + k : k * width + at));
      }
    }
    start += width * layout.components;
  }
  return positions;
}

Tensor transformed(const Tensor& raw, Transform transform) {
  switch (transform) {
    case Transform::softplus:
      return softplus(raw);
    case Transform::exp:
      return exp(raw);
    case Transform::sqrt_exp:
      return exp(0.5 * raw);
    case Transform::elu_plus_one:
      // elu(x) + 1 would round a small scale to a multiple of the machine's epsilon.
      return where(raw < 0.0, exp(minimum(raw, 0.0)), raw + 1.0);
    default:
      return raw;
  }
}

Tensor scales_from(const Tensor& raw, const Layout& layout) {
  const Tensor scales = transformed(raw, layout.scale_transform);
  return layout.scale_floor == 0 ? scales : scales + layout.scale_floor;
}

Tensor lower_factor_from(const Tensor& raw, const Layout& layout) {
  const int d = layout.dimensions;
  const int count = raw.shape().back();
  const auto position = [&](int i, int j) {
    if (layout.scale_form == Scales::lower_rows) return i * (i + 1) / 2 + j;
    const int flat = i * d + j;
    return flat < count - d ? d + flat : d * d - 1 - flat;
  };
  // The sources are the raw values, the transformed diagonal, and a zero.
  std::vector<int> diagonal;
  std::vector<int> sources;
  for (int i = 0; i < d; ++i) {
    diagonal.push_back(position(i, i));
    for (int j = 0; j < d; ++j) sources.push_back(j < i ? position(i, j) : j == i ? count + i : count + d);
  }
  const Tensor all = concatenate({raw, scales_from(gather(raw, diagonal), layout), Tensor{0.0}});
  return reshape(gather(all, sources), join(drop_last(raw.shape()), {d, d}));
}

Distribution components_from(const Tensor& locations, const Tensor& raw_scales, const Layout& layout) {
  const bool scalar = layout.dimensions == 1;
  if (is_triangular(layout) && !scalar) return MultivariateNormalTriL(locations, lower_factor_from(raw_scales, layout));
  const Tensor loc = scalar ? select(locations, 0) : locations;
  const Tensor scale = scales_from(scalar ? select(raw_scales, 0) : raw_scales, layout);
  const Distribution each =
      layout.family == Layout::Family::normal ? Distribution(Normal(loc, scale)) : Logistic(loc, scale);
  return scalar ? each : Independent(each);
}

}  // namespace

Layout Layout::preset(std::string_view name, int components, int dimensions) {
  for (auto& [known, layout] : presets()) {
    if (known != name) continue;
    layout.components = components;
    layout.dimensions = dimensions;
    check(layout);
    return layout;
  }
  fail<ArgumentError>("there is no layout \"{}\"; the layouts are {}", printable(name), list_names(preset_names()));
}

std::vector<std::string> Layout::preset_names() {
  std::vector<std::string> names;
  for (const auto& [name, layout] : presets()) names.push_back(name);
  return names;
}

int Layout::width() const {
  check(*this);
  int each = 0;
  for (const auto& group : order) {
    for (const Field field : group) each += field_size(*this, field);
  }
  return size_of({components, each});
}

Head heads::from_layout(const Layout& layout) {
  const int width = layout.width();
  const auto build = [layout, width, positions = positions_of(layout)](const Tensor& outputs) -> Distribution {
    if (outputs.rank() == 0 || outputs.shape().back() != width) {
      fail<ShapeError>("the outputs have shape {}, but a layout of {} component(s) in {} dimension(s) takes {} values",
                       to_string(outputs.shape()), layout.components, layout.dimensions, width);
    }
    const bool mixes = !positions[Layout::weights].empty();
    const Shape shape = join(drop_last(outputs.shape()), mixes ? Shape{layout.components, -1} : Shape{-1});
    const auto field = [&](Layout::Field which) { return reshape(gather(outputs, positions[which]), shape); };
    Distribution components = components_from(field(Layout::locations), field(Layout::scales), layout);
    if (!mixes) return components;
    const Tensor weights = gather(outputs, positions[Layout::weights]);
    // Probabilities that a network rounded need not sum to 1 exactly.
    return MixtureSameFamily(Categorical::from_logits(layout.weights_are_probabilities ? log(weights) : weights),
                             components);
  };
  return {width, build, {}, TargetScaling::shift_and_scale};
}

}  // namespace mixden
