// Checks every model file in a folder, on made-up inputs: those of release 1.0, or for scripts/check_onnx.py those
// under MIXDEN_ONNX_MODELS.
#include <fmt/chrono.h>

#include <cstdlib>
#include <iostream>

#include "estimator/options.hpp"
#include "estimator/schema.hpp"
#include "graph/operations/input.hpp"
#include "layers/model.hpp"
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

  /// Gives how many export: the model, or else the functions that a module exposed.
  int check(const Model& model, const std::string& name) {
    SCOPED_TRACE(name);
    if (!model.body().signature) {
      int count = 0;
      for (const auto& [path, child] : model.body().children)
        count += child.kind() == "function" ? check(model.part(path), fmt::format("{} {}", name, path)) : 0;
      return count;
    }
    const std::string reason = refusal(model, {});
    std::cout << name << ": " << (reason.empty() ? "exports" : reason) << '\n';
    if (!reason.empty() && !refusal(model, {.moments = false}).empty()) return 0;
    check_model(model, {.moments = reason.empty()});
    return 1;
  }

  int check(const std::filesystem::path& path) {
    const Model model = load(path);
    if (!detail::attached_options(model)) return check(model, path.filename());
    SCOPED_TRACE(path);
    check_estimator(Estimator::load(path));
    std::cout << path.filename().string() << ": exports\n";
    return 1;
  }

 private:
  Generator random_{1};
};

TEST_F(SavedModels, AnswerAlikeIfTheyExport) {
  const char* root = std::getenv("MIXDEN_ONNX_MODELS");
  if (!root) {
    for (const std::string name : {"ensemble", "estimator", "families", "layers", "module", "sequences"})
      EXPECT_EQ(check(source_file("tests/frozen/format_1/" + name + ".h5")), 1);
    return;
  }
  int count = 0;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(root))
    count += entry.path().extension() == ".h5" ? check(entry.path()) : 0;
  EXPECT_GT(count, 0);
}

}  // namespace
}  // namespace mixden::test
