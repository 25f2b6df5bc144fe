#include <csignal>

#include "mixden/checkpoint.hpp"
#include "onnx/runtime.hpp"
#include "onnx/writer.hpp"
#include "support/models.hpp"
#include "support/process.hpp"

namespace mixden::test {
namespace {

TEST(ExportCommand, WritesWhatTheLibraryDoesForEstimatorsAndPlainModels) {
  const Folder folder;
  save(folder / "plain.h5", small_model());
  Estimator::from_model(small_model(), {"x"}, {"y"}).save(folder / "estimator.h5");
  // The second replaces the first.
  for (const std::string& model : {folder / "plain.h5", folder / "estimator.h5"}) {
    const Outcome outcome = run_mixden({"export", model, "--output", folder / "tool.onnx"});
    EXPECT_EQ(outcome.status, 0) << outcome.err;
    export_onnx(load(model), folder / "library.onnx");
    EXPECT_EQ(read_file(folder / "tool.onnx"), read_file(folder / "library.onnx"));
  }
  EXPECT_TRUE(contains(read_file(folder / "tool.onnx"), {"y_mean", "y_stddev"}));
}

TEST(ExportCommand, ReplacesNothingButAnOnnxFile) {
  const Folder folder;
  save(folder / "model.h5", small_model());
  save(folder / "other.h5", small_model());
  for (const std::string& output : {folder / "model.h5", folder / "other.h5", folder.write("data.csv", "x,y\n1,2\n")}) {
    const std::string before = read_file(output);
    const Outcome outcome = run_mixden({"export", folder / "model.h5", "--output", output});
    EXPECT_NE(outcome.status, 0);
    EXPECT_TRUE(contains(outcome.err, {output}));
    EXPECT_EQ(read_file(output), before);
  }
}

TEST(OnnxWriter, PassesOnWhatTheCheckerFinds) {
  const auto write = [] {
    detail::onnx::checked_file(R"(ir_version: 8 opset_import { version: 17 }
                                  graph { name: "g" node { op_type: "Lgamma" output: "y" } })");
  };
  EXPECT_TRUE(throws<FileError>(write, {"Lgamma"}));
}

TEST(OnnxWriter, WorksInAProgramThatIgnoresItsChildren) {
  const Folder folder;
  const auto before = std::signal(SIGCHLD, SIG_IGN);
  EXPECT_NO_THROW(export_onnx(small_model(), folder / "model.onnx"));
  std::signal(SIGCHLD, before);
  EXPECT_TRUE(contains(read_file(folder / "model.onnx"), {"output_mean"}));
}

}  // namespace
}  // namespace mixden::test
