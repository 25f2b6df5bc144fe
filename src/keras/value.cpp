#include "keras/value.hpp"

#include <algorithm>

#include "core/fail.hpp"
#include "core/shapes.hpp"
#include "keras/config.hpp"
#include "mixden/operations.hpp"

namespace mixden::detail::keras {
namespace {

void append_numbers(const Json& json, std::span<const int> shape, std::string_view what, std::vector<double>& values) {
  if (shape.empty()) return values.push_back(as_number(json, what));
  if (std::ssize(as_array(json, what)) != shape[0]) fail<DataError>("{} has rows of different lengths", what);
  for (const Json& element : json) append_numbers(element, shape.subspan(1), what, values);
}

}  // namespace

std::optional<int> Value::axis(int keras_axis, int added) const {
  const int from_end = keras_axis < 0 ? keras_axis : keras_axis - keras_rank() - added;
  if (from_end < -tensor.rank() - added || from_end >= 0) return std::nullopt;
  return from_end;
}

Tensor read_constant(const Json& json, std::string_view what) {
  const bool is_wrapped = has_class(json, "__numpy__") || has_class(json, "__tensor__");
  const Json& array = is_wrapped ? member(member(json, "config", what), "value", what) : json;
  Shape shape;
  for (const Json* first = &array; first->is_array() && !first->empty(); first = &first->front())
    shape.push_back(static_cast<int>(first->size()));
  std::vector<double> values;
  append_numbers(array, shape, what, values);
  return Tensor::shared(shape, values);
}

Value as_integers(const Value& x) {
  if (x.is_integer()) return x;
  const Tensor wide = cast(x.tensor, float64);
  return {where(wide < 0.0, -floor(-wide), floor(wide)), x.time, Value::Kind::integers};
}

void check_size(const Shape& shape) {
  constexpr int most = 1 << 22;
  if (size_of(shape) > most) fail<DataError>("the shape {} has more than {} values", to_string(shape), most);
}

Time common_time(const Values& values) {
  const auto has = [&](Time time) { return std::ranges::count(values, time, &Value::time) > 0; };
  if (has(Time::steps) && has(Time::last))
    fail<DataError>("it joins a sequence with the last step of one, which would have to look ahead");
  return has(Time::steps) ? Time::steps : has(Time::last) ? Time::last : Time::none;
}

std::vector<Tensor> tensors_of(const Values& values) {
  std::vector<Tensor> tensors(values.size());
  std::ranges::transform(values, tensors.begin(), &Value::tensor);
  return tensors;
}

std::vector<Tensor> aligned(const Values& values) {
  const auto first = std::ranges::find_if_not(values, &Value::is_constant);
  if (first == values.end()) fail<DataError>("it has no input");
  const int rank = first->keras_rank();
  const int own_rank = rank - (common_time(values) == Time::steps ? 2 : 1);
  std::vector<Tensor> tensors;
  for (const Value& value : values) {
    const Shape& shape = value.tensor.shape();
    if (value.is_constant() ? value.keras_rank() > rank : value.keras_rank() != rank) {
      fail<DataError>("its inputs have {} and {} axes, so the rows of one would meet another axis of the other", rank,
                      value.keras_rank());
    }
    const Shape kept = take_last(shape, std::min(own_rank, value.tensor.rank()));
    if (size_of(kept) != value.tensor.size())
      fail<DataError>("an input of shape {} reaches into the axis of rows or time", to_string(shape));
    tensors.push_back(reshape(value.tensor, kept));
  }
  return tensors;
}

std::vector<Tensor> broadcastable(const Values& values) {
  std::vector<Tensor> tensors = aligned(values);
  Shape shape;
  for (const Tensor& tensor : tensors) shape = broadcast_shapes(shape, tensor.shape(), "its inputs");
  check_size(shape);
  return tensors;
}

}  // namespace mixden::detail::keras
