// Checks every model file in a folder, on made-up inputs: those of release 1.0, or for scripts/check_onnx.py those
// under MIXDEN_ONNX_MODELS.
#include <fmt/chrono.h>

#include <cstdlib>
#include <iostream>

#include "estimator/options.hpp"
#include "estimator/schema.hpp"
#include "graph/operations/input.hpp"
#include "mixden/checkpoint.hpp"
#include "mixden/stepper.hpp"
#include "onnx/runtime.hpp"

namespace mixden::test {
namespace {

using detail::ColumnCode;

constexpr std::size_t rows = 16;

class SavedModels : public Runtime {
 protected:
  /// Feature k has a gap in row k, and an unseen category in the next.
  void check_estimator(const Estimator& estimator) {
    Cells cells;
    Cells as_written;
    const detail::Schema schema = detail::Schema::of(estimator.model());
    for (const ColumnCode& code : schema.encoder().features) {
      const std::size_t gap = cells.size() % (rows - 1);
      Numbers numbers(rows);
      Texts texts(rows);
      for (std::size_t row = 0; row < rows; ++row) {
        const double share = random_.uniform();
        numbers[row] = std::isfinite(code.least) ? std::lerp(code.least, code.most, share) : share;
        if (code.kind == ColumnCode::Kind::date) {
          numbers[row] = 86400 * std::floor(numbers[row]);
          texts[row] = fmt::format("{:%F}", fmt::gmtime(static_cast<std::time_t>(numbers[row])));
        }
        if (!code.labels.empty())
          texts[row] = row == gap + 1 ? "never seen" : code.labels[random_.below(code.labels.size())];
      }
      texts[gap] = "";
      if (!std::isnan(code.fill)) numbers[gap] = NAN;
      cells[code.name] = code.kind == ColumnCode::Kind::category ? Cells::mapped_type(texts) : numbers;
      as_written[code.name] = code.kind == ColumnCode::Kind::number ? Cells::mapped_type(numbers) : texts;
    }
    expect_same_answers(estimator, cells, table_of(as_written));
  }

  /// A model of sequences takes its first step.
  void check_model(const Model& model, const OnnxOptions& options) {
    Cells cells;
    std::vector<Rows> tables;
    for (const Tensor& input : model.inputs()) {
      const std::string& own = detail::input_options(input.node()).name;
      const std::string plain = model.inputs().size() == 1 ? "input" : fmt::format("input_{}", cells.size());
      Numbers values(rows * input.size());
      for (double& value : values) value = random_.uniform();
      tables.emplace_back(std::get<Numbers>(cells[own.empty() ? plain : own] = values), input.size());
    }
    if (takes_sequences(model)) cells["state"] = Numbers(rows * Stepper(model).state_size());
    const Answers answers = run_exported(model, cells, options);
    const Outputs right = model.run(tables);
    for (const auto& [name, output] : right.items()) {
      if (!output.is_distribution()) {
        EXPECT_TRUE(all_near(answers.outputs.at(name), output.tensor().values(), tolerance)) << name;
        continue;
      }
      const Distribution distribution = output.distribution();
      expect_same_distribution(answers.decoded(right.items().size() == 1 ? "parameters" : name + "_parameters"),
                               distribution);
      if (!options.moments) continue;
      EXPECT_TRUE(all_near(answers.outputs.at(name + "_mean"), distribution.mean().values(), tolerance)) << name;
      EXPECT_TRUE(all_near(answers.outputs.at(name + "_stddev"), distribution.stddev().values(), tolerance)) << name;
    }
  }

  /// Why the model does not export, or nothing.
  std::string refusal(const Model& model, const OnnxOptions& options) const {
    try {
      export_onnx(model, folder / "trial.onnx", options);
      return "";
    } catch (const ArgumentError& error) {
      return error.what();
    }
  }

  /// Whether it exports.
  bool check(const std::filesystem::path& path) {
    SCOPED_TRACE(path);
    const Model model = load(path);
    const std::string reason = refusal(model, {});
    const bool exports = reason.empty() || refusal(model, {.moments = false}).empty();
    std::cout << path.filename().string() << (exports ? " exports" : " is refused")
              << (exports && !reason.empty() ? " without moments" : "") << (reason.empty() ? "" : ": ") << reason
              << '\n';
    if (detail::attached_options(model)) {
      check_estimator(Estimator::load(path));
    } else if (exports) {
      check_model(model, {.moments = reason.empty()});
    }
    return exports;
  }

 private:
  Generator random_{1};
};

TEST_F(SavedModels, AnswerAlikeIfTheyExport) {
  const char* root = std::getenv("MIXDEN_ONNX_MODELS");
  if (!root) {
    for (const std::string name : {"ensemble", "estimator", "families", "layers", "sequences"})
      EXPECT_TRUE(check(source_file("tests/frozen/format_1/" + name + ".h5")));
    return;
  }
  int count = 0;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(root))
    count += entry.path().extension() == ".h5" && check(entry.path()) ? 1 : 0;
  EXPECT_GT(count, 0);
}

}  // namespace
}  // namespace mixden::test
