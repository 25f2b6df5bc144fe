#include "keras/ending.hpp"

#include <algorithm>

#include "core/fail.hpp"
#include "core/shapes.hpp"
#include "mixden/operations.hpp"

namespace mixden::detail::keras {
namespace {

/// A run of a layout's outputs.
struct Span {
  int start;
  int size;

  bool operator==(const Span&) const = default;
};

/// Whether a matrix, read row by row from `start` on, can only be meant as the layout reads it: its rows are the
/// components of one group of fields, or each is a field.
bool fits_as_matrix(const Layout& layout, int start, const Shape& shape) {
  const int each = layout.width() / layout.components;
  const bool has_weights = std::ranges::any_of(
      layout.order, [](const auto& group) { return std::ranges::count(group, Layout::weights) > 0; });
  const int scales = each - layout.dimensions - (has_weights ? 1 : 0);
  std::vector<Span> groups;
  std::vector<Span> fields;
  int at = 0;
  for (const auto& group : layout.order) {
    const int first = at;
    for (const Layout::Field field : group) {
      const int size = layout.components * (field == Layout::weights  ? 1
                                            : field == Layout::scales ? scales
                                                                      : layout.dimensions);
      // With several components, the fields of a group are interleaved, unless the components come last.
      if (group.size() == 1 || layout.components == 1 || layout.components_last) fields.push_back({at, size});
      at += size;
    }
    groups.push_back({first, at - first});
  }
  if (std::ranges::count(groups, Span{start, size_of(shape)}) > 0 &&
      (layout.components_last ? shape.back() : shape.front()) == layout.components)
    return true;
  const auto is_field = [&](int row) { return std::ranges::count(fields, Span{start + row * shape[1], shape[1]}) > 0; };
  return shape.size() == 2 && shape[0] != shape[1] && std::ranges::all_of(iota(shape[0]), is_field);
}

/// An output as a run of the layout's values.
Tensor laid_out(const Value& output, const Layout& layout, int start) {
  const Tensor& x = output.tensor;
  Shape shape = x.shape();
  std::erase(shape, 1);
  if (!output.final_layer) {
    if (shape.size() < 2 || fits_as_matrix(layout, start, shape)) return flatten(x);
    fail<DataError>(
        "an output has the shape {}, which does not tell how its values meet the layout; flatten it in "
        "Keras, in the layout's order",
        to_string(x.shape()));
  }
  if (x.size() == output.width()) return flatten(x);
  // The layer makes a distribution of each vector along the last axis. Only independent ones add up to one layout.
  const std::string& preset = output.final_layer->preset;
  if (preset != "tfp-normal" && preset != "tfp-logistic") {
    fail<DataError>("{}: its input has the shape {}, so it gives several distributions for a row, and a layout one",
                    output.final_layer->label, to_string(x.shape()));
  }
  return flatten(move_axis(reshape(x, {x.size() / std::max(output.width(), 1), 2, -1}), 1, 0));
}

}  // namespace

void refuse_as_input(const FinalLayer& layer) {
  fail<DataError>("{} is supported only as the model's last layer and only output", layer.label);
}

void check_final_layer(const Values& outputs, const Ending& ending) {
  const auto found = std::ranges::find_if(outputs, [](const Value& output) { return output.final_layer != nullptr; });
  if (found == outputs.end()) return;
  const FinalLayer& layer = *found->final_layer;
  if (outputs.size() > 1) refuse_as_input(layer);
  if (ending.head && !ending.layout) return;
  if (layer.preset.empty()) {
    fail<DataError>(
        "{}: its code is never run, and no layout is known to compute the same; save the model without it, "
        "or give import_keras a Head in its place",
        layer.label);
  }
  std::string advice = fmt::format("the layout {}", layer.preset);
  if (layer.components) advice += fmt::format(" with {} component(s)", *layer.components);
  if (!ending.layout) fail<DataError>("{}: its code is never run, so it needs {} in its place", layer.label, advice);
  const Layout& given = *ending.layout;
  if (given != Layout::preset(layer.preset, layer.components.value_or(given.components), given.dimensions))
    fail<DataError>("{}: it calls for {}, and another was given", layer.label, advice);
}

Distribution distribution_of(const Values& outputs, const Ending& ending) {
  common_time(outputs);
  std::int64_t width = 0;
  for (const Value& output : outputs) width += output.tensor.size();
  if (width != ending.head->width) {
    fail<DataError>("the network gives {} outputs, but {} takes {}", width,
                    ending.layout ? fmt::format("that layout, with {} component(s) and {} target(s),",
                                                ending.layout->components, ending.layout->dimensions)
                                  : "the head",
                    ending.head->width);
  }
  std::vector<Tensor> parts;
  int start = 0;
  for (const Value& output : outputs) {
    parts.push_back(ending.layout ? laid_out(output, *ending.layout, start) : flatten(output.tensor));
    start += output.tensor.size();
  }
  return ending.head->build(concatenate(parts));
}

}  // namespace mixden::detail::keras
