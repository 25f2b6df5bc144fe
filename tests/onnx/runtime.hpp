#pragma once

#include <map>
#include <variant>

#include "mixden/decoder.hpp"
#include "mixden/onnx.hpp"
#include "support/checks.hpp"
#include "support/files.hpp"

namespace mixden::test {

using Numbers = std::vector<double>;
using Texts = std::vector<std::string>;
/// The flat values of each input.
using Cells = std::map<std::string, std::variant<Numbers, Texts>>;

/// What ONNX Runtime made of a file.
struct Answers {
  /// For each input and then each output, its name, type and shape.
  Texts signature;
  std::map<std::string, std::string> metadata;
  std::map<std::string, Numbers> outputs;

  /// The distribution that an output of parameters stands for.
  Distribution decoded(const std::string& name = "parameters") const;
};

/// The promise of docs/onnx.md.
inline constexpr double tolerance = 1e-4;

/// Its tests are skipped without the Python that has ONNX Runtime.
class Runtime : public ::testing::Test {
 protected:
  void SetUp() override;

  Answers run_file(const std::string& path, const Cells& cells) const;
  Answers run_exported(const Model& model, const Cells& cells, const OnnxOptions& options = {}) const;

  /// Compares every output for these cells with the estimator's answers for the table that holds the same.
  void expect_same_answers(const Estimator& estimator, const Cells& cells, const Table& table) const;

  Folder folder;
};

Table table_of(const Cells& cells);

/// A decoded distribution makes the right one's draws of the same noise, and gives them the same density.
void expect_same_distribution(const Distribution& decoded, const Distribution& right);

}  // namespace mixden::test
