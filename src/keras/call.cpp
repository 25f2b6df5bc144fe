#include "keras/call.hpp"

#include <algorithm>

#include "core/text.hpp"
#include "keras/ending.hpp"

namespace mixden::detail::keras {
namespace {

bool holds_tensor(const Json& json) {
  return port_number(json) || (json.is_structured() && std::any_of(json.begin(), json.end(), holds_tensor));
}

bool same_arrays(const Weights* a, const Weights* b) { return a == b || a->arrays == b->arrays; }

}  // namespace

Call::Call(const Step& step, Values tensors, bool is_inference, Context& context)
    : Settings(step.entry, context.version, &step.keywords),
      step_(step),
      tensors_(std::move(tensors)),
      is_inference_(is_inference),
      context_(context) {}

void Call::read_layer_settings() {
  dtype_ = dtype();
  is_frozen_ = !flag("trainable", true);
  // The first layer of a Sequential repeats the shape of its input.
  ignore({"batch_input_shape"});
  read_training();
}

void Call::read_training() {
  // Keras 3 records training=False where the caller said nothing, and overrides it in `fit`.
  if (!is_keras3() && !(*this)["training"].is_null()) is_inference_ = true;
  expect_off({"training"});
}

const Json& Call::argument(std::initializer_list<const char*> names) {
  if (next_ < step_.positional.size()) return step_.positional[next_++];
  const std::string key = spelling(names);
  if (!has(key)) fail<DataError>("it lacks the argument {}", key);
  return (*this)[key];
}

Value Call::any_value(const Json& argument) const {
  // Keras 2 puts a single input in a list.
  if (argument.is_array() && argument.size() == 1 && holds_tensor(argument)) return any_value(argument[0]);
  const auto number = port_number(argument);
  if (!number) return {read_constant(argument, "a constant argument")};
  if (*number >= tensors_.size()) fail<DataError>("a setting holds a tensor");
  const Value& value = tensors_[*number];
  if (value.final_layer) refuse_as_input(*value.final_layer);
  return value;
}

Value Call::uncast(const Json& argument) const {
  Value value = any_value(argument);
  if (value.kind != Value::Kind::numbers && !value.is_integer())
    fail<DataError>("it takes the result of a comparison for a number");
  return value;
}

Value Call::numbers(Value value) const {
  // What Keras computes from integers depends on its version and backend.
  if (value.is_integer()) fail<DataError>("its input has an integer dtype; cast it to float32 first");
  if (dtype_ && !value.is_constant()) value.tensor = cast(value.tensor, *dtype_);
  return value;
}

Value Call::operand(std::initializer_list<const char*> names) { return numbers(uncast(argument(names))); }

Values Call::uncast_operands_in(const Json& argument) const {
  Values values;
  for (const Json* leaf : leaves_of(argument)) values.push_back(uncast(*leaf));
  if (std::ranges::all_of(values, &Value::is_constant)) fail<DataError>("it has no input");
  return values;
}

Values Call::operands_in(const Json& argument) const {
  Values values = uncast_operands_in(argument);
  for (Value& value : values) value = numbers(value);
  return values;
}

Value Call::uncast_input() {
  Value x = uncast(argument({"inputs", "x", "sequences"}));
  if (x.is_constant()) fail<DataError>("its input is a constant");
  return x;
}

Value Call::input() { return numbers(uncast_input()); }

Value Call::input_or_integers() {
  const Value x = uncast_input();
  return x.is_integer() ? x : numbers(x);
}

void Call::apply_masks(Values& inputs) {
  const Json& given = (*this)["mask"];
  if (given.is_null()) return;
  const Json list = given.is_structured() && !port_number(given) ? given : Json::array({given});
  if (list.size() != inputs.size()) refuse("mask");
  auto input = inputs.begin();
  for (const Json& each : list) {
    Value& target = *input++;
    if (each.is_null()) continue;
    const Value mask = any_value(each);
    if (mask.kind == Value::Kind::window_mask && target.time != Time::steps) {
      target.present = mask.tensor;
      continue;
    }
    if (mask.kind != Value::Kind::mask || mask.tensor.rank() != 0)
      fail<DataError>("its argument mask is supported only where it marks the padding of an input");
    target.mask = mask.mask;
  }
}

Value Call::with_given_mask(const Value& x) {
  Values inputs{x};
  apply_masks(inputs);
  return inputs[0];
}

int Call::axis(const Value& x, std::optional<int> otherwise, int added) {
  const Json& given = (*this)["axis"];
  const Json& one = given.is_array() && given.size() == 1 ? given[0] : given;
  // To most operations null means all axes, with that of the rows.
  const std::optional<int> number = !has("axis")      ? otherwise
                                    : one.is_number() ? as_int(one, "axis")
                                                      : std::optional<int>();
  const std::optional<int> own = number ? x.axis(*number, added) : std::nullopt;
  if (!own) refuse("axis");
  return *own;
}

const WeightSets& Call::weight_sets() {
  weights_ = &context_.weights.take(entry());
  return *weights_;
}

const std::vector<Array>& Call::weights(const std::vector<Shape>& shapes) {
  // A setting such as quantisation changes the weights, and is then the better thing to name.
  check_rest();
  const WeightSets& sets = weight_sets();
  if (sets.size() != 1) fail<DataError>("the file has {} sets of weights for it, not 1", sets.size());
  return checked(*sets[0], shapes);
}

Value Call::apply(const Value& x, const std::function<Layer()>& make) {
  const WeightSets own = weights_ ? *weights_ : WeightSets();
  // An .h5 file has a copy of a shared layer for each model that it is part of.
  const auto is_same = [&](const auto& item) {
    const Context::Made& made = item.second;
    return made.entry.class_name() == entry().class_name() && same_settings(made.entry.config(), entry().config()) &&
           std::ranges::equal(made.weights, own, same_arrays);
  };
  const auto [first, end] = context_.layers.equal_range(name());
  auto found = std::find_if(first, end, is_same);
  if (found == end) found = context_.layers.emplace(name(), Context::Made{entry(), own, make()});
  Layer& layer = found->second.layer;
  if (is_frozen_) layer.freeze();
  return {.tensor = layer(x.tensor).tensor(), .time = x.time, .mask = x.mask};
}

Value Call::named(const Value& result) {
  Value marked = apply(result, [&] { return Lambda(linear, name()); });
  marked.kind = result.kind;
  return marked;
}

void Call::finish() {
  check_rest();
  if (next_ < step_.positional.size()) {
    const Json& extra = step_.positional[next_];
    fail<DataError>("argument {}, {}, is not supported", next_ + 1,
                    holds_tensor(extra) ? "a tensor" : printable(dump_json(extra)));
  }
  if (!weights_ && !weight_sets().empty()) fail<DataError>("the file has weights for it, but it takes none");
}

const std::vector<Array>& checked(const Weights& weights, const std::vector<Shape>& shapes) {
  if (shapes_of(weights) != shapes)
    fail<DataError>("it needs the weights {}, but the file has {}", describe(name_of(weights), shapes),
                    describe(weights));
  return weights.arrays;
}

Layer filled(const Layer& layer, const Value& x, const std::vector<std::string>& paths,
             const std::vector<Array>& arrays) {
  layer(x.tensor);
  for (std::size_t k = 0; k < arrays.size(); ++k) layer.parameter(paths[k]).assign(arrays[k].values);
  return layer;
}

std::vector<const Json*> leaves_of(const Json& argument) {
  if (port_number(argument) || !holds_tensor(argument)) return {&argument};
  std::vector<const Json*> leaves;
  for (const Json& element : argument) std::ranges::copy(leaves_of(element), std::back_inserter(leaves));
  return leaves;
}

}  // namespace mixden::detail::keras
