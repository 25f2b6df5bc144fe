#include "onnx/runtime.hpp"

#include "core/json.hpp"
#include "mixden/operations.hpp"
#include "mixden/predictions.hpp"
#include "support/models.hpp"
#include "support/process.hpp"

namespace mixden::test {

using detail::Json;

Distribution Answers::decoded(const std::string& name) const {
  return Decoder(heads::from_onnx_layout(metadata.at(name + "_layout")), float64).distribution(outputs.at(name));
}

void Runtime::SetUp() {
  if (!python()) GTEST_SKIP() << "scripts/python-tools has not installed ONNX Runtime";
}

Answers Runtime::run_file(const std::string& path, const Cells& cells) const {
  Json given;
  for (const auto& [name, values] : cells) {
    if (const Texts* texts = std::get_if<Texts>(&values)) {
      given[name] = *texts;
      continue;
    }
    given[name] = Json::array();
    for (const double value : std::get<Numbers>(values)) given[name].push_back(detail::number_to_json(value));
  }
  const Outcome outcome = run({*python(), source_file("tests/onnx/run_onnx.py"), path}, given.dump());
  if (outcome.status != 0) throw std::runtime_error(outcome.err);
  EXPECT_EQ(outcome.err, "") << "the runtime has warnings";
  const Json json = Json::parse(outcome.out);
  Answers answers{json["signature"], json["metadata"], {}};
  for (const auto& output : json["outputs"].items())
    answers.outputs[output.key()] = detail::as_numbers(output.value(), "an output");
  return answers;
}

Answers Runtime::run_exported(const Model& model, const Cells& cells, const OnnxOptions& options) const {
  export_onnx(model, folder / "model.onnx", options);
  return run_file(folder / "model.onnx", cells);
}

void Runtime::expect_same_answers(const Estimator& estimator, const Cells& cells, const Table& table) const {
  export_onnx(estimator, folder / "model.onnx");
  const Answers answers = run_file(folder / "model.onnx", cells);
  const Predictions expected = predict_table(estimator, table, {});
  for (std::size_t k = 0; const std::string& target : estimator.options().targets) {
    const Texts& classes = estimator.classes(k++);
    for (const std::string& name : classes.empty() ? Texts{target + "_mean", target + "_stddev"} : Texts{})
      EXPECT_TRUE(all_near(answers.outputs.at(name), expected.column(name).numbers, tolerance)) << name;
    if (classes.empty()) continue;
    EXPECT_EQ(Json::parse(answers.metadata.at(target + "_classes")), Json(classes));
    Numbers probabilities;
    const std::string prefix = target + "_p_";
    for (std::size_t row = 0; row < table.rows(); ++row) {
      for (const std::string& label : classes) probabilities.push_back(expected.column(prefix + label).numbers[row]);
    }
    EXPECT_TRUE(all_near(answers.outputs.at(target + "_probabilities"), probabilities, tolerance)) << target;
  }
  expect_same_distribution(answers.decoded(), estimator.predict(table));
}

Table table_of(const Cells& cells) {
  std::vector<Table::Column> columns;
  for (const auto& [name, values] : cells) {
    const Texts* texts = std::get_if<Texts>(&values);
    columns.push_back(texts ? Table::Column{.name = name, .texts = *texts}
                            : Table::Column{name, std::get<Numbers>(values)});
  }
  return Table(std::move(columns));
}

void expect_same_distribution(const Distribution& decoded, const Distribution& right) {
  Generator generator{1};
  Generator twin = generator;
  const Tensor draws = right.sample(generator);
  // Far from its training rows a flow can be so steep that a value's last digit in float32 moves its density by 1%, and
  // a draw that lands near 0 by a thousandth of itself. So its draws are compared in units of their spread.
  const bool is_flow = to_string(right).find("coupling") != std::string::npos;
  const Tensor unit = is_flow ? Tensor(right.stddev()) : Tensor(1.0);
  EXPECT_TRUE(all_near((decoded.sample(twin) / unit).values(), (draws / unit).values(), tolerance));
  if (is_flow) return;
  EXPECT_TRUE(all_near(decoded.log_prob(draws).values(), right.log_prob(draws).values(), tolerance));
}

}  // namespace mixden::test
