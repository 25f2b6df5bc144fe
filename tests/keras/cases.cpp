#include "keras/cases.hpp"

namespace mixden::test {
namespace {

using detail::Json;

/// Both sides compute in float32.
constexpr double tolerance = 1e-4;

/// Rows only refer to their values, so this keeps them.
class Tables {
 public:
  explicit Tables(const Json& tables) : values_(tables.size()) {
    for (std::size_t k = 0; k < tables.size(); ++k) {
      for (const Json& row : tables[k]) values_[k].insert(values_[k].end(), row.begin(), row.end());
      rows_.emplace_back(values_[k], static_cast<int>(tables[k][0].size()));
    }
  }

  Feeds feeds() const { return rows_; }

 private:
  std::vector<std::vector<double>> values_;
  std::vector<Rows> rows_;
};

}  // namespace

Model KerasCase::import() const {
  KerasOrder order;
  if (json.contains("order")) order = {json["order"]["inputs"], json["order"]["outputs"]};
  const Json layout = json.value("layout", Json());
  if (layout.is_null()) return import_keras(path, order);
  return import_keras(path, Layout::preset(layout[0].get<std::string>(), layout[1], layout[2]), order);
}

Outputs KerasCase::run(const Model& model) const { return model.run(Tables(json["inputs"]).feeds()); }

::testing::AssertionResult KerasCase::matches(const Model& model) const {
  if (json.contains("log_prob")) {
    const Tensor log_prob = model.log_prob(Tables(json["inputs"]).feeds(), Tables(Json::array({json["y"]})).feeds());
    return all_near(log_prob.values(), json["log_prob"], tolerance);
  }
  const Outputs outputs = run(model);
  if (outputs.items().size() != json["outputs"].size()) return ::testing::AssertionFailure() << "other outputs";
  for (std::size_t k = 0; k < outputs.items().size(); ++k) {
    const Tensor output = outputs.items()[k].value.tensor();
    const std::vector<std::size_t> rows = json["outputs"][k]["rows"];
    if (output.rows() != rows.back() + 1) return ::testing::AssertionFailure() << output.rows() << " rows";
    std::vector<double> picked;
    for (const std::size_t row : rows) {
      for (int i = 0; i < output.size(); ++i) picked.push_back(output.at(row, i));
    }
    if (auto result = all_near(picked, expected(k), tolerance); !result) return result << " in output " << k;
  }
  return ::testing::AssertionSuccess();
}

}  // namespace mixden::test
