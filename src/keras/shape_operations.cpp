// The operations that only rearrange values.
#include <algorithm>
#include <numeric>

#include "core/shapes.hpp"
#include "core/text.hpp"
#include "keras/converters.hpp"
#include "keras/masks.hpp"

namespace mixden::detail::keras {
namespace {

bool is_ellipsis(const Json& index) { return has_class(index, "__ellipsis__"); }

/// The start, stop and step of a slice; null for any other index.
const Json* slice_in(const Json& index) {
  if (has_class(index, "__slice__")) return &member(index, "config", "a slice");
  return index.contains("start") ? &index : nullptr;
}

bool takes_all(const Json& index) {
  const Json* slice = slice_in(index);
  return slice && std::all_of(slice->begin(), slice->end(), [](const Json& bound) { return bound.is_null(); });
}

/// The positions that a slice takes along an axis, by Python's rules.
std::vector<int> positions_of(const Json& slice, int extent) {
  const auto bound = [&](const char* key, std::int64_t otherwise) -> std::int64_t {
    const Json& given = member(slice, key, "a slice");
    return given.is_null() ? otherwise : as_int(given, "a bound of a slice");
  };
  const std::int64_t step = bound("step", 1);
  if (step == 0) fail<DataError>("a slice has the step 0");
  const auto within_axis = [&](std::int64_t position) {
    const std::int64_t lowest = step < 0 ? -1 : 0;
    return std::clamp(position < 0 ? position + extent : position, lowest, lowest + extent);
  };
  const std::int64_t stop = within_axis(bound("stop", step < 0 ? -extent - 1 : extent));
  std::vector<int> positions;
  for (std::int64_t k = within_axis(bound("start", step < 0 ? extent : 0)); step < 0 ? k > stop : k < stop; k += step)
    positions.push_back(static_cast<int>(k));
  if (positions.empty()) fail<DataError>("a slice is empty");
  return positions;
}

/// One index for each axis of `x`, and null for each new axis.
std::vector<Json> spelt_out(const Json& key, const Value& x) {
  std::vector<Json> indices = key.is_array() ? key.get<std::vector<Json>>() : std::vector<Json>(1, key);
  if (std::ranges::none_of(indices, is_ellipsis)) indices.push_back({{"class_name", "__ellipsis__"}});
  const std::ptrdiff_t missing = x.keras_rank() - std::ranges::count_if(indices, [](const Json& each) {
                                   return !each.is_null() && !is_ellipsis(each);
                                 });
  if (missing < 0 || std::ranges::count_if(indices, is_ellipsis) > 1) fail<DataError>("it has too many indices");
  const Json all{{"start", nullptr}, {"stop", nullptr}, {"step", nullptr}};
  indices.insert(indices.erase(std::ranges::find_if(indices, is_ellipsis)), missing, all);
  return indices;
}

Value indexed(Call& call) {
  const Value x = call.input_or_integers();
  const std::vector<Json> indices = spelt_out(call.argument({"key", "slice_spec"}), x);
  Value result = x.with(x.tensor);
  if (!takes_all(indices[0])) fail<DataError>("it picks among the rows, which is not supported");
  if (x.time == Time::steps && !takes_all(indices[1])) {
    if (!indices[1].is_number_integer() || as_int(indices[1], "an index") != -1)
      fail<DataError>("of the steps of a sequence, it can take only all or the last");
    // Keras's last step is ours only if none is skipped.
    note_mask_user(call, {});
    result.time = Time::last;
  }
  int axis = 0;
  for (const Json& index : std::span(indices).subspan(x.hidden_axes())) {
    Tensor& y = result.tensor;
    if (index.is_null()) {
      y = expand_dims(y, axis++);
    } else if (const Json* slice = slice_in(index)) {
      y = gather(y, positions_of(*slice, y.shape()[axis]), axis);
      ++axis;
    } else {
      y = select(y, as_int(index, "an index"), axis);
    }
  }
  return result;
}

/// Where each part ends. TensorFlow lists the parts' sizes, of which one may be -1, and Keras 3 the cuts.
std::vector<int> ends_of_parts(Call& call, int extent) {
  const std::string key = call.spelling({"indices_or_sections", "num_or_size_splits"});
  const Json& given = call[key];
  std::vector<int> ends;
  if (given.is_number()) {
    const int count = as_int(given, key);
    if (count < 1 || extent % count != 0) call.refuse(key);
    for (int k = 1; k <= count; ++k) ends.push_back(extent / count * k);
    return ends;
  }
  ends = as_ints(given, key);
  if (call.is_keras3()) {
    for (int& end : ends) end += end < 0 ? extent : 0;
    return join(ends, {extent});
  }
  std::int64_t rest = extent - std::accumulate(ends.begin(), ends.end(), std::int64_t{0});
  std::int64_t total = 0;
  for (int& end : ends) {
    total += end == -1 ? std::exchange(rest, 0) - 1 : end;
    end = static_cast<int>(std::clamp<std::int64_t>(total, 0, extent));
  }
  if (total != extent) call.refuse(key);
  return ends;
}

Values split(Call& call, bool drops_axis) {
  const Value x = call.input_or_integers();
  const int axis = call.axis(x);
  const int extent = x.tensor.shape()[x.tensor.rank() + axis];
  // `num` can only repeat the number of parts.
  call.ignore({"num"});
  Values parts;
  int begin = 0;
  for (const int end : drops_axis ? iota(extent, 1) : ends_of_parts(call, extent)) {
    parts.push_back(x.with(drops_axis ? select(x.tensor, begin, axis) : slice(x.tensor, begin, end, axis)));
    begin = end;
  }
  return parts;
}

Value reshaped(Call& call) {
  const Value x = call.input_or_integers();
  const std::string key = call.spelling({"newshape", "shape"});
  const Shape shape = as_ints(call[key], key);
  if (x.time == Time::steps || shape.empty() || shape[0] != -1 ||
      size_of(take_last(shape, shape.size() - 1)) != x.tensor.size())
    fail<DataError>("the shape {} would change the axis of rows or time", printable(dump_json(call[key])));
  return x.with(reshape(x.tensor, take_last(shape, shape.size() - 1)));
}

Value squeezed(Call& call) {
  const Value x = call.input_or_integers();
  const int axis = call.axis(x);
  if (x.tensor.shape()[x.tensor.rank() + axis] != 1) call.refuse("axis");
  return x.with(select(x.tensor, 0, axis));
}

Value expanded(Call& call) {
  const Value x = call.input_or_integers();
  return x.with(expand_dims(x.tensor, call.axis(x, std::nullopt, 1)));
}

/// Our `concatenate` and `stack` would broadcast, and Keras's do not.
std::vector<Tensor> parts_of(const Values& inputs) {
  if (std::ranges::any_of(inputs, &Value::is_constant)) fail<DataError>("joining a constant is not supported");
  return aligned(inputs);
}

Value stacked(Call& call) {
  const Values inputs = call.operands({"x", "xs", "values"});
  const std::vector<Tensor> parts = parts_of(inputs);
  if (std::ranges::count(parts, parts[0].shape(), &Tensor::shape) != std::ssize(parts))
    fail<DataError>("its inputs differ in shape");
  check_size({parts[0].size(), static_cast<int>(parts.size())});
  const Value first{parts[0], common_time(inputs)};
  return first.with(stack(parts, call.axis(first, std::nullopt, 1)));
}

}  // namespace

Tensor concatenated(Call& call, const Values& inputs, std::optional<int> default_axis) {
  const std::vector<Tensor> parts = parts_of(inputs);
  const int axis = call.axis({parts[0], common_time(inputs)}, default_axis);
  for (const Tensor& part : parts) {
    Shape shape = part.shape();
    shape[part.rank() + axis] = parts[0].shape()[part.rank() + axis];
    if (shape != parts[0].shape()) fail<DataError>("its inputs differ in shape outside the axis");
  }
  return concatenate(parts, axis);
}

std::optional<Values> shape_operation(const std::string& name, Call& call) {
  if (name == "getitem") return Values{indexed(call)};
  if (name == "split" || name == "unstack") return split(call, name == "unstack");
  if (name == "reshape") return Values{reshaped(call)};
  if (name == "squeeze") return Values{squeezed(call)};
  if (name == "expanddims") return Values{expanded(call)};
  if (name == "stack") return Values{stacked(call)};
  if (name != "concat" && name != "concatenate") return std::nullopt;
  const Values inputs = call.operands({"xs", "values"});
  return Values{{concatenated(call, inputs, std::nullopt), common_time(inputs)}};
}

}  // namespace mixden::detail::keras
