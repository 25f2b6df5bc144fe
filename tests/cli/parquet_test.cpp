// Parquet and Arrow files, written and read back by pandas, pyarrow and Polars.
#include <fmt/core.h>

#include "cli/tool.hpp"
#include "mixden/predictions.hpp"
#include "support/models.hpp"

namespace mixden::test {
namespace {

namespace fs = std::filesystem;

Words fit(const std::string& data, const std::string& model, const Words& more = {"--target", "mass"}) {
  return Words{"fit", data,           "--output", model,      "--epochs", "2",         "--ensemble",
               "1",   "--components", "2",        "--hidden", "4",        "--threads", "1"} +
         more;
}

class Parquet : public ::testing::Test {
 protected:
  static void TearDownTestSuite() { tables.reset(); }

  void SetUp() override {
    if (!fs::exists(built_file("mixden-arrow"))) GTEST_SKIP() << "build with Apache Arrow";
    if (!python()) GTEST_SKIP() << "run scripts/python-tools";
    if (tables) return;
    const Outcome written = run({*python(), source_file("tests/data/write_arrow_tables.py"), tables.emplace().path()});
    ASSERT_EQ(written.status, 0) << written.err;
    succeed(fit(table("pandas.csv"), model(), {"--target", "mass", "--categorical", "zone"}));
  }

  static std::string table(const std::string& name) { return *tables / name; }
  static std::string model() { return table("model.h5"); }

  /// Runs assertions in Python, where `written` is what pyarrow reads of the output, and `paths` the further arguments.
  void expect_of_output(const std::string& assertions, const Words& paths) const {
    const std::string start =
        "import json, sys, pyarrow as pa, pyarrow.parquet as pq\n"
        "written, paths = pq.ParquetFile(sys.argv[1], page_checksum_verification=True).read(), sys.argv[2:]\n";
    const Outcome outcome = run(Words{*python(), "-c", start + assertions, output} + paths);
    EXPECT_EQ(outcome.status, 0) << outcome.err;
  }

  static inline std::optional<Folder> tables;
  Folder folder;
  std::string output = folder / "out.parquet";
};

TEST_F(Parquet, EveryWritersFileGivesTheBitsOfTheCsv) {
  const std::vector<double> weights = weights_of(load(model()));
  const std::string predictions = output_of({"predict", model(), table("pandas.csv")});
  for (const char* name :
       {"pandas.parquet", "pandas.feather", "pyarrow.parquet", "pyarrow.arrows", "polars.parquet", "polars.arrow"}) {
    SCOPED_TRACE(name);
    EXPECT_TRUE(contains(succeed(fit(table(name), folder / "m.h5")).err,
                         {"224 rows", "\"zone\": 3 categories", "\"seen\": a date"}));
    EXPECT_EQ(weights_of(load(folder / "m.h5")), weights);
    EXPECT_EQ(output_of({"predict", model(), table(name)}), predictions);
  }
  EXPECT_EQ(output_of({"evaluate", model(), table("pandas.parquet")}),
            output_of({"evaluate", model(), table("pandas.csv")}));
}

TEST_F(Parquet, AForecastHasTypedKeysAndTheNumbersOfTheCsv) {
  std::string text = "shop,month,units\n";
  for (int k = 0; k < 48; ++k)
    text += fmt::format("{},{}-{:02}-01,{}\n", k < 24 ? "a" : "b", 2022 + k % 24 / 12, k % 12 + 1, k % 7);
  const std::string data = folder.write("sales.csv", text);
  const std::string forecaster = folder / "series.h5";
  const std::string csv = folder / "out.csv";
  succeed({"fit",       data, "--output", forecaster, "--target", "units", "--time",     "month", "--series",  "shop",
           "--horizon", "2",  "--epochs", "1",        "--hidden", "4",     "--ensemble", "1",     "--threads", "1"});
  for (const std::string& path : {output, csv}) succeed({"forecast", forecaster, data, "--output", path});
  expect_of_output(R"(
import csv, datetime
assert written.schema.types == [pa.string(), pa.date32()] + 5 * [pa.float64()], written.schema
assert written["shop"].to_pylist() == ["a", "a", "b", "b"]
assert written["month"].to_pylist() == 2 * [datetime.date(2024, 1, 1), datetime.date(2024, 2, 1)]
rows = list(csv.DictReader(open(paths[0])))
assert written.column_names == list(rows[0])
for name in written.column_names[2:]:
    assert written[name].to_pylist() == [float(row[name]) for row in rows], name
)",
                   {csv});
}

TEST_F(Parquet, NestedAndBinaryColumnsAreAnErrorOnlyWhenNamed) {
  const std::string data = table("pyarrow.parquet");
  EXPECT_TRUE(contains(succeed(fit(data, folder / "m.h5")).err,
                       {"left out \"tags\": it holds lists", "left out \"photo\": it holds bytes"}));
  EXPECT_TRUE(fails(1, fit(data, folder / "m.h5", {"--target", "tags"}), {data, "\"tags\"", "lists"}));
  EXPECT_TRUE(fails(1, {"predict", model(), data, "--carry", "photo"}, {data, "\"photo\"", "bytes"}));
}

TEST_F(Parquet, TheIndexOfPandasIsTheFirstColumn) {
  EXPECT_TRUE(contains(succeed(fit(table("pandas.parquet"), folder / "m.h5")).err, {"\"column1\": it has no name"}));
  EXPECT_TRUE(contains(output_of({"predict", model(), table("range.parquet"), "--carry", "nest"}),
                       {"nest,mass_mean", "\n100,", "\n102,", "\n546,"}));
}

TEST_F(Parquet, PredictionsHaveTheValuesOfTheJsonAndCarriedColumnsTheirTypes) {
  const std::string data = table("pandas.parquet");
  succeed(fit(data, folder / "m.h5", {"--target", "mass,species"}));
  const Words predict{"predict", folder / "m.h5", data, "--regions", "0.9"};
  succeed(predict + Words{"--json", "--output", folder / "out.jsonl"});
  succeed(predict + Words{"--output", output, "--carry", "ring_id,length,eggs,price,island,adult,hatched,seen"});
  expect_of_output(R"(
source = pq.ParquetFile(paths[0]).read()
for name in written.column_names[:8]:
    assert written[name].to_pylist() == source[name].to_pylist(), name
    assert written[name].type == (pa.string() if name == "island" else source[name].type), name
assert {"mass_mean", "mass_region0.9", "species_class", "species_set0.9"} < set(written.column_names)
for row, line in zip(written.select(written.column_names[8:]).to_pylist(), open(paths[1]), strict=True):
    row["mass_region0.9"] = [[part["low"], part["high"]] for part in row["mass_region0.9"]]
    assert row | {"distribution": 0} == json.loads(line) | {"distribution": 0}, row
)",
                   {data, folder / "out.jsonl"});
}

TEST_F(Parquet, DrawsAreNumberedByIntegers) {
  const Words sample{"sample", model(), table("pandas.csv"), "--draws", "400", "--output"};
  succeed(sample + Words{output});
  succeed(sample + Words{folder / "out.csv"});
  expect_of_output(R"(
import pyarrow.csv
assert written.num_rows == 224 * 400 and written.schema.types == [pa.int64(), pa.int64(), pa.float64()]
assert written.equals(pyarrow.csv.read_csv(paths[0]))
)",
                   {folder / "out.csv"});
}

TEST_F(Parquet, ATableWithoutRowsGivesAFileWithItsColumns) {
  succeed({"predict", model(), table("empty.parquet"), "--carry", "eggs", "--output", output});
  expect_of_output("assert len(written) == 0 and written.schema.types == [pa.int8()] + 5 * [pa.float64()]", {});
}

TEST_F(Parquet, ADamagedFileIsAnErrorThatLeavesTheOldOutput) {
  folder.write("out.parquet", "old");
  const auto is_refused = [&](const std::string& content) {
    const std::string path = folder.write("damaged", content);
    return fails(1, {"predict", model(), path, "--output", output}, {path, "damaged or cut short"});
  };
  for (const char* name : {"pyarrow.parquet", "pandas.feather", "pyarrow.arrows"}) {
    const std::string whole = read_file(table(name));
    EXPECT_TRUE(is_refused(whole.substr(0, whole.size() - 21))) << name;
  }
  std::string flipped = read_file(table("pyarrow.parquet"));
  flipped[200] ^= 1;
  EXPECT_TRUE(is_refused(flipped));
  const std::string stream = read_file(table("pyarrow.arrows"));
  EXPECT_TRUE(is_refused(stream + stream));
  EXPECT_EQ(read_file(output), "old");
  EXPECT_TRUE(contains(run_mixden({"predict", model(), "-"}, stream).err, {"an Arrow stream", "pipe"}));
}

TEST_F(Parquet, AFullDiskIsAnErrorThatLeavesTheOldOutput) {
  folder.write("out.parquet", "old");
  const Outcome outcome = run({"sh", "-c", "ulimit -f 8; exec \"$@\"", "sh", built_file("mixden"), "sample", model(),
                               table("pandas.csv"), "--draws", "100", "--output", output});
  EXPECT_EQ(outcome.status, 1);
  EXPECT_TRUE(contains(outcome.err, {"cannot write", output, "File too large"}));
  EXPECT_EQ(read_file(output), "old");
}

class TableFiles : public ::testing::Test {
 protected:
  TableFiles() {
    std::string rows = "x,mass\n";
    for (int row = 0; row < 40; ++row) rows += fmt::format("{},{}\n", row * 0.37, std::sin(row));
    folder.write("data.csv", rows);
    succeed(fit(data, model));
  }

  /// Runs a copy of the tool, beside which lies no other program.
  Outcome run_alone(const Words& environment, const Words& arguments) const {
    fs::copy_file(built_file("mixden"), folder / "mixden", fs::copy_options::skip_existing);
    return run(Words{"env", "-i", "PATH=" + folder.path().string()} + environment + Words{folder / "mixden"} +
               arguments);
  }

  Folder folder;
  std::string data = folder / "data.csv";
  std::string model = folder / "m.h5";
  std::string output = folder / "out.csv";
};

TEST_F(TableFiles, HoldWhatStandardOutputWould) {
  for (const Words& command : {Words{"predict", model, data}, Words{"predict", model, data, "--json"},
                               Words{"sample", model, data, "--draws", "2"}}) {
    EXPECT_EQ(output_of(command + Words{"--output", output}), "");
    EXPECT_EQ(read_file(output), output_of(command + Words{"--output", "-"}));
  }
}

TEST_F(TableFiles, NeverReplaceAnInputOrAModel) {
  fs::copy_file(model, folder / "other");
  EXPECT_TRUE(fails(2, {"predict", model, data, "--output", data}, {"would overwrite the input"}));
  EXPECT_TRUE(fails(2, {"sample", model, data, "--draws", "2", "--output", model}, {"would overwrite the input"}));
  EXPECT_TRUE(fails(1, {"predict", model, data, "--output", folder / "other"}, {"it is a model"}));
  EXPECT_EQ(read_file(folder / "other"), read_file(model));
}

TEST_F(TableFiles, HaveTheFormThatTheirNamePromises) {
  EXPECT_TRUE(fails(2, {"predict", model, data, "--output", folder / "out.feather"}, {".csv or .parquet"}));
  EXPECT_TRUE(fails(2, {"predict", model, data, "--json", "--output", folder / "out.PARQUET"}, {"--json", "Parquet"}));
}

TEST_F(TableFiles, AreNotLeftHalfWritten) {
  std::string rows = "x\n";
  for (int row = 0; row < 10'000; ++row) rows += "1\n";
  folder.write("out.csv", "old");
  EXPECT_TRUE(fails(1, {"predict", model, folder.write("bad.csv", rows + "oak\n"), "--output", output}, {"oak"}));
  PredictionWriter writer(output);
  writer.write({1, {{"a", {1}}}});
  EXPECT_TRUE(throws<ArgumentError>([&] { writer.write({1, {{"b", {1}}}}); }, {"\"b\"", "the first had \"a\""}));
  EXPECT_TRUE(throws<ArgumentError>([&] { writer.finish(); }, {"failed before"}));
  EXPECT_TRUE(throws<ShapeError>([&] { PredictionWriter(output).write({2, {{"a", {1}}}}); }, {"\"a\"", "2 rows"}));
  EXPECT_EQ(read_file(output), "old");
}

TEST_F(TableFiles, WithoutArrowTheToolSaysHowToGetIt) {
  const std::string parquet = folder.write("data.parquet", "PAR1\x15");
  for (const Words& command :
       {Words{"predict", model, parquet}, Words{"predict", model, data, "--output", folder / "out.parquet"}}) {
    const Outcome outcome = run_alone({}, command);
    EXPECT_EQ(outcome.status, 1);
    EXPECT_TRUE(contains(outcome.err, {".parquet needs the program mixden-arrow", "environment.yml"}));
  }
  EXPECT_FALSE(fs::exists(folder / "out.parquet"));
}

TEST_F(TableFiles, ACrashOfArrowIsAnErrorThatNamesTheFile) {
  const std::string program = folder.write("crashing", "#!/bin/sh\nulimit -c 0\nkill -SEGV $$\n");
  fs::permissions(program, fs::perms::owner_all);
  const std::string parquet = folder.write("data.parquet", "PAR1\x15");
  const Outcome outcome = run_alone({"MIXDEN_ARROW=" + program}, {"predict", model, parquet});
  EXPECT_EQ(outcome.status, 1);
  EXPECT_TRUE(contains(outcome.err, {parquet, "crashed"}));
}

}  // namespace
}  // namespace mixden::test
