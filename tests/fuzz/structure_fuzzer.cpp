// Feeds libFuzzer's input to all that reads a file's structure, and then uses the model as a program would.
// Anything but a mixden::Error is a finding.
//
// An input is {"structure": …, "attached": {ENTRY: …}}. The attached entries are the JSON that an estimator or a
// forecaster keeps in datasets of its own, such as ".columns".
#include <algorithm>

#include "checkpoint/structure.hpp"
#include "estimator/options.hpp"
#include "estimator/saved_fields.hpp"
#include "estimator/schema.hpp"
#include "forecast/forecast_table.hpp"
#include "graph/traversal.hpp"
#include "layers/model_archive.hpp"
#include "mixden/fit.hpp"

namespace mixden::detail {
namespace {

/// Small positive numbers are valid in most places, so that loading gets far.
void make_up(const std::string&, const Array& array, const std::string&, void* to) {
  if (array.type == Array::Type::float32) std::fill_n(static_cast<float*>(to), array.bytes / sizeof(float), 0.25F);
  if (array.type == Array::Type::float64) std::fill_n(static_cast<double*>(to), array.bytes / sizeof(double), 0.25);
}

template <class Action>
void attempt(Action action) {
  try {
    action();
  } catch (const Error&) {
    return;
  }
}

/// Large models are valid, and would only slow the search.
bool is_small(const Model& model) {
  std::size_t elements = 0;
  for (const Tensor& tensor : sorted(all_tensors_of(model.outputs()))) elements += tensor.size();
  for (const Tensor& input : model.inputs()) elements += input.size();
  return elements < 5000;
}

/// Adds a column of eight cells that suit the code. Dates and numbers rise by 1, as a series' times must.
void add_column(std::vector<Table::Column>& columns, const ColumnCode& code) {
  Table::Column& column = columns.emplace_back(Table::Column{code.name});
  for (int row = 1; row <= 8; ++row) {
    column.texts.push_back(code.kind == ColumnCode::Kind::date ? "2024-01-0" + std::to_string(row)
                           : code.labels.empty()               ? std::to_string(row)
                                                               : code.labels[0]);
  }
}

std::vector<Table::Column> features_for(const Encoder& encoder) {
  std::vector<Table::Column> columns;
  for (const ColumnCode& code : encoder.features) add_column(columns, code);
  return columns;
}

void use_as_forecaster(const Model& model) {
  const std::optional<ForecastDesign> design = ForecastDesign::of(model);
  if (!design) return;
  design->describe_columns();
  const ForecasterOptions& options = design->options;
  std::vector<Table::Column> columns = features_for(design->encoder);
  add_column(columns, design->time);
  add_column(columns, {options.target});
  if (!options.series.empty() && !Table(columns).has_column(options.series))
    add_column(columns, {.name = options.series, .labels = {"a"}});
  forecast_table(*design, model, Table(columns), {.horizon = 1}, [](const Predictions&) {});
}

void use(Model model, const Json& attached) {
  for (const char* entry : {".estimator", ".columns", ".forecaster"}) {
    if (attached.contains(entry)) attach_json(model, entry, attached[entry]);
  }
  attempt([&] { model.summary(); });
  attempt([&] { write_structure(pack({{"model", &model}})); });
  attempt([&] { history_of(model); });
  if (!is_small(model)) return;
  attempt([&] { use_as_forecaster(model); });
  // It is a whole number, so that an embedding takes it.
  static constexpr double value = 1;
  std::vector<Rows> x;
  for (const Tensor& input : model.inputs()) x.emplace_back(&value, 3, input.size(), 0, 0);
  // An estimator's model may refuse numbers that its encoder did not make.
  Tensor encoded;
  attempt([&] {
    if (!attached_options(model)) return;
    const Schema schema = Schema::of(model);
    schema.encoder().describe();
    encoded = schema.inputs(Table(features_for(schema.encoder())));
    x = {Rows(encoded)};
  });
  const Distribution prediction = model.predict(x);
  attempt([&] { prediction.mean(); });
  attempt([&] { prediction.quantile(0.3); });
  Generator generator;
  const Tensor y = prediction.sample(generator);
  attempt([&] { model.log_prob(x, y); });
  model.forget_training();
  fit(model, x, y, {.epochs = 1, .progress = false});
}

void list_nodes(Json& json, std::vector<Json*>& nodes) {
  nodes.push_back(&json);
  if (!json.is_structured()) return;
  for (Json& child : json) list_nodes(child, nodes);
}

void mutate(Json& root, Generator& generator) {
  std::vector<Json*> nodes;
  list_nodes(root, nodes);
  Json& node = *nodes[generator.below(nodes.size())];
  const Json extremes = {0,     -1,    1,     2,  3,       1 << 20,       2147483647,
                         1e300, "nan", "inf", "", nullptr, Json::array(), Json::object()};
  const std::uint64_t choice = generator.below(4);
  if (choice == 0) {
    node = extremes[generator.below(extremes.size())];
  } else if (choice == 1 && node.is_number_integer()) {
    node = node.get<int>() % 100'000 + static_cast<int>(generator.below(7)) - 3;
  } else if (choice == 1 && node.is_structured() && !node.empty()) {
    node.erase(std::next(node.begin(), static_cast<std::ptrdiff_t>(generator.below(node.size()))));
  } else if (choice == 2 && node.is_array() && !node.empty()) {
    node.push_back(Json(node[generator.below(node.size())]));
  } else {
    std::erase_if(nodes, [&](const Json* other) { return other->type() != node.type(); });
    node = Json(*nodes[generator.below(nodes.size())]);
  }
}

}  // namespace
}  // namespace mixden::detail

extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  using namespace mixden::detail;
  attempt([&] {
    const Json input = parse_json({data, size}, "the input");
    const Json& attached = member(input, "attached", "the input");
    const Archive archive =
        read_structure(dump_json(member(input, "structure", "the input")), std::size_t{1} << 20U, make_up);
    for (const auto& [path, json] : archive.modules) {
      if (path == "model" || json.contains("graph"))
        attempt([&, &name = path] { use(unpack_model(archive, name), attached); });
    }
  });
  return 0;
}

extern "C" std::size_t LLVMFuzzerMutate(char* data, std::size_t size, std::size_t most);

/// Most changes of bytes only break the JSON, so most mutations are of the document.
extern "C" std::size_t LLVMFuzzerCustomMutator(char* data, std::size_t size, std::size_t most, unsigned seed) {
  using namespace mixden::detail;
  mixden::Generator generator{seed};
  Json json = Json::parse(data, data + size, nullptr, false);
  if (json.is_discarded() || generator.below(8) == 0) return LLVMFuzzerMutate(data, size, most);
  mutate(json, generator);
  const std::string text = dump_json(json);
  if (text.size() > most) return size;
  std::ranges::copy(text, data);
  return text.size();
}
