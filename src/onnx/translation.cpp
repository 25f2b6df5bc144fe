#include "onnx/translation.hpp"

#include <algorithm>
#include <set>

#include "core/fail.hpp"
#include "core/json.hpp"
#include "core/names.hpp"
#include "core/shapes.hpp"
#include "graph/interpreter.hpp"
#include "graph/saved_node.hpp"
#include "graph/traversal.hpp"
#include "mixden/operations.hpp"
#include "onnx/special.hpp"

namespace mixden::detail::onnx {
namespace {

struct ForEachRow final : Operation {
  ForEachRow(Tensor row, Tensor body, int rows) : stand_in(std::move(row)), result(std::move(body)), count(rows) {}

  std::string_view name() const override { return "for_each_row"; }
  Form form(const Tensors& /*inputs*/) const override {
    return {join(result.shape(), {count}), result.dtype(), true, true};
  }

  Tensor stand_in;
  Tensor result;
  int count;
};

/// The ONNX operator that computes exactly this function, or empty.
std::string_view operator_of(Map map) {
  static const std::map<Map, std::string_view> operators{
      {Map::negate, "Neg"}, {Map::abs, "Abs"},      {Map::floor, "Floor"},
      {Map::sqrt, "Sqrt"},  {Map::exp, "Exp"},      {Map::log, "Log"},
      {Map::sin, "Sin"},    {Map::tanh, "Tanh"},    {Map::relu, "Relu"},
      {Map::add, "Add"},    {Map::subtract, "Sub"}, {Map::multiply, "Mul"},
      {Map::divide, "Div"}, {Map::maximum, "Max"},  {Map::minimum, "Min"},
      {Map::less, "Less"},  {Map::equal, "Equal"},  {Map::less_equal, "LessOrEqual"}};
  const auto found = operators.find(map);
  return found == operators.end() ? "" : found->second;
}

bool is_comparison(std::optional<Map> map) { return map == Map::less || map == Map::less_equal || map == Map::equal; }

Integers integers_of(const std::vector<int>& values) { return {values.begin(), values.end()}; }

/// Turns traced tensors into the nodes of an ONNX graph. There, a per-row tensor has its rows as the first axis.
class Translator {
 public:
  /// `rows` names the value that holds the number of rows, as a list of one.
  Translator(Graph& graph, Name rows) : graph_(graph), rows_(std::move(rows)) {}

  void bind(const Tensor& leaf, const Name& name) { values_.emplace(&leaf.node(), Value{leaf, name}); }

  /// Adds the nodes that compute the tensors, as in inference.
  std::vector<Name> add(const Tensors& tensors) {
    std::vector<Name> names;
    for (const Tensor& tensor : simplify(tensors, {.fusion = false})) names.push_back(name_of(with_rows(tensor)));
    return names;
  }

  Name converted(const Name& value, Type type) {
    return graph_.node("Cast", {value}, integer_attribute("to", static_cast<int>(type)));
  }

  Name in_every_row(const Name& value, const Shape& shape) {
    const Name extents = graph_.node("Concat", {rows_, graph_.integers(integers_of(shape))}, axis(0));
    return graph_.node("Expand", {value, shape.empty() ? rows_ : extents});
  }

 private:
  struct Value {
    /// Keeps the address of the node from being reused.
    Tensor tensor;
    Name name;
  };

  static std::string axis(int index) { return integer_attribute("axis", index); }

  Name name_of(const Tensor& tensor) {
    if (const auto known = values_.find(&tensor.node()); known != values_.end()) return known->second.name;
    if (!tensor.is_traced()) return graph_.constant(evaluate(tensor));
    // Inputs are translated before their users, so that the recursion stays shallow.
    for (const Tensor& each :
         sorted({tensor}, [&](const Node& node) { return !node.traced || values_.contains(&node); }))
      bind(each, translated(each));
    return values_.at(&tensor.node()).name;
  }

  Name translated(const Tensor& tensor) {
    const Node& node = tensor.node();
    const std::string_view op = node.op->name();
    if (node.values) return graph_.constant(tensor);
    if (const std::optional<Map> map = node.op->map()) return elementwise(*map, node);
    if (const auto* loop = node.as<ForEachRow>()) return looped(*loop, name_of(node.inputs[0]));
    if (op == "stop_gradient") return name_of(node.inputs[0]);
    if (op == "cast") return converted(name_of(node.inputs[0]), type_of(node.dtype));
    if (op == "spread") return in_every_row(name_of(node.inputs[0]), node.shape);
    if (op == "reshape") return reshaped(node.inputs[0], node.shape);
    if (op == "gather") return gathered(node);
    if (op == "concatenate") return graph_.node("Concat", every_input_with_rows(node), axis(-1));
    if (op == "take") return taken(node.inputs[0], node.inputs[1]);
    if (op == "matmul" && node.inputs[1].rank() > 2) return batch_product(node);
    if (op == "matmul") return graph_.node("MatMul", {name_of(node.inputs[0]), name_of(node.inputs[1])});
    if (op == "row_matmul") return graph_.node("MatMul", every_input_with_rows(node));
    if (op == "sum" || op == "max") return reduced(op, node.inputs[0]);
    if (op == "random_uniform") fail<ArgumentError>("cannot export a model that draws random numbers as it predicts");
    if (op == "apply")
      fail<ArgumentError>("cannot export the function \"{}\", which ONNX lacks", printable(kernel_of(node)));
    fail<ArgumentError>("cannot export the operation \"{}\"", op);
  }

  /// An extent of 0 keeps the value's own, and one of −1 is worked out.
  Name in_shape(const Name& value, const Shape& shape) {
    return graph_.node("Reshape", {value, graph_.integers(integers_of(shape))});
  }

  Name reshaped(const Tensor& x, const Shape& shape) {
    return x.shape() == shape ? name_of(x) : in_shape(name_of(x), join({0}, shape));
  }

  /// `x` with axes of extent 1 after its rows, so that the rows do not broadcast against another axis of the result.
  Name aligned(const Tensor& x, const Node& result) {
    return x.is_per_row() ? reshaped(x, join(Shape(result.shape.size() - x.rank(), 1), x.shape())) : name_of(x);
  }

  Name applied(Map map, const Tensors& arguments, const Node& result) {
    std::vector<Name> names(arguments.size());
    std::ranges::transform(arguments, names.begin(), [&](const Tensor& x) { return aligned(x, result); });
    return graph_.node(operator_of(map), names);
  }

  Name elementwise(Map map, const Node& node) {
    const Tensors& x = node.inputs;
    if (is_comparison(map)) return converted(applied(map, x, node), type_of(node.dtype));
    if (!operator_of(map).empty()) return applied(map, x, node);
    if (map == Map::square) return applied(Map::multiply, {x[0], x[0]}, node);
    if (map == Map::where) {
      const Name is_zero = applied(Map::equal, {x[0], cast(0.0, node.dtype)}, node);
      return graph_.node("Where", {is_zero, aligned(x[2], node), aligned(x[1], node)});
    }
    const Tensor plain = spelt_out(map, x);
    if (!plain.defined()) fail<ArgumentError>("cannot export the operation \"{}\"", node.op->name());
    return name_of(plain);
  }

  Name gathered(const Node& node) {
    const Tensor& x = node.inputs[0];
    return graph_.node(
        "Gather", {reshaped(x, {x.size()}), graph_.integers(integers_of(node.op->sources(node)), node.shape)}, axis(1));
  }

  std::vector<Name> every_input_with_rows(const Node& node) {
    std::vector<Name> names(node.inputs.size());
    std::ranges::transform(node.inputs, names.begin(), [&](const Tensor& x) { return name_of(with_rows(x)); });
    return names;
  }

  /// With the batch before the rows, each shared matrix meets all rows in one product. Broadcasting would make one
  /// product for each row, and fail where there are none.
  Name batch_product(const Node& node) {
    const Tensor& x = node.inputs[0];
    const int batch = size_of(drop_last(x.shape(), 2));
    const int height = x.shape().end()[-2];
    const int depth = x.shape().back();
    const int width = node.last_extent();
    const auto swapped = [&](const Name& value) {
      return graph_.node("Transpose", {value}, integers_attribute("perm", {1, 0, 2}));
    };
    const Name vectors = in_shape(swapped(reshaped(x, {batch, height * depth})), {batch, -1, depth});
    const Name products = graph_.node("MatMul", {vectors, in_shape(name_of(node.inputs[1]), {batch, depth, width})});
    return in_shape(swapped(in_shape(products, {batch, -1, height * width})), join({0}, node.shape));
  }

  /// Gather would cut off a fraction, and count a negative index from the end. Such indices become one past the table,
  /// which is an error in ONNX as they are in mixden.
  Name taken(const Tensor& table, const Tensor& indices) {
    const double rows = table.shape()[0];
    const Tensor checked = where(equal(indices, floor(abs(indices))) * (indices < rows), indices, rows);
    return graph_.node("Gather", {name_of(table), converted(name_of(checked), Type::int64)});
  }

  Name reduced(std::string_view op, const Tensor& x) {
    const std::string drop_axis = integer_attribute("keepdims", 0);
    const Integers last{x.rank()};
    return op == "sum" ? graph_.node("ReduceSum", {name_of(x), graph_.integers(last)}, drop_axis)
                       : graph_.node("ReduceMax", {name_of(x)}, drop_axis + integers_attribute("axes", last));
  }

  Name looped(const ForEachRow& loop, const Name& x) {
    Graph body(graph_.new_name() + "_");
    const Name row = body.new_name();
    const Name goes_on = body.new_name();
    body.add_input(row, Type::int64, {});
    body.add_input(goes_on, Type::boolean, {});
    Translator inner(body, body.integers({loop.count}));
    inner.bind(loop.stand_in, inner.in_every_row(body.node("Gather", {x, row}), loop.stand_in.shape()));
    const Name result = body.node("Transpose", inner.add({loop.result}),
                                  integers_attribute("perm", integers_of(join(iota(loop.result.rank(), 1), {0}))));
    body.add_output(body.new_name(), goes_on, Type::boolean, {});
    body.add_output(body.new_name(), result, type_of(loop.result.dtype()), loop.form({}).shape);
    return graph_.node("Loop", {graph_.node("Squeeze", {rows_}), ""}, graph_attribute("body", body));
  }

  Graph& graph_;
  Name rows_;
  NodeMap<Value> values_;
};

/// Checks the ports' names, and returns a prefix that none of them has, for generated names.
std::string free_prefix(const std::vector<Port>& inputs, const std::vector<Port>& outputs) {
  std::set<Name> names;
  std::string prefix = "_";
  for (const std::vector<Port>* ports : {&inputs, &outputs}) {
    for (const Port& port : *ports) {
      if (port.name.empty() || !is_utf8(port.name))
        fail<ArgumentError>("cannot export the name \"{}\", since ONNX needs text in UTF-8", printable(port.name));
      if (!names.insert(port.name).second) {
        fail<ArgumentError>("cannot export: two inputs or outputs would be named \"{}\"; rename the column or input",
                            printable(port.name));
      }
      while (port.name.starts_with(prefix)) prefix += '_';
    }
  }
  return prefix;
}

Name codes_of(Graph& graph, const Name& strings, const Labels& labels) {
  std::vector<std::string> keys;
  Integers codes;
  for (const auto& [key, code] : labels.codes) {
    keys.push_back(key);
    codes.push_back(code);
  }
  return graph.node("LabelEncoder", {strings},
                    texts_attribute("keys_strings", keys) + integers_attribute("values_int64s", codes) +
                        integer_attribute("default_int64", labels.otherwise));
}

}  // namespace

Graph translate(const std::vector<Port>& inputs, const std::vector<Port>& outputs) {
  Graph graph(free_prefix(inputs, outputs));
  Translator translator(graph, graph.node("Shape", {inputs.at(0).name}, integer_attribute("end", 1)));
  for (const auto& [name, tensor, labels] : inputs) {
    const Type type = type_of(tensor.dtype());
    graph.add_input(name, labels ? Type::string : type, join({any_rows}, tensor.shape()));
    translator.bind(tensor, labels ? translator.converted(codes_of(graph, name, *labels), type) : name);
  }
  Tensors tensors(outputs.size());
  std::ranges::transform(outputs, tensors.begin(), &Port::tensor);
  for (std::size_t k = 0; const Name& value : translator.add(tensors)) {
    const Port& port = outputs[k++];
    graph.add_output(port.name, value, type_of(port.tensor.dtype()), join({any_rows}, port.tensor.shape()));
  }
  return graph;
}

Tensor for_each_row(const Tensor& x, const Tensor& stand_in, const Tensor& result, int count) {
  return make_node<ForEachRow>({x}, stand_in, result, count);
}

std::string kernel_of(const Node& node) {
  if (node.op->name() != "apply") return "";
  Json saved;
  const PathOf no_paths;
  NodeWriter fields(saved, no_paths);
  node.op->save(node, fields);
  return saved["kernel"];
}

}  // namespace mixden::detail::onnx
